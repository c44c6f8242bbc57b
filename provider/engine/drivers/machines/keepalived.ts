import { familyOf } from "../../base/subnets.js";
import { program } from "../../node/paths.js";

export interface VirtualIpSettings {
  readonly clusterId: string;
  readonly virtualIp: string;
  readonly link: string;
  readonly address: string;
  /** The addresses of the other control planes. */
  readonly peers: readonly string[];
}

const block = (title: string, lines: readonly string[]): string[] => [
  `${title} {`,
  ...lines.map((line) => `  ${line}`),
  "}",
];

/** All are equal, so the address stays where it is until its holder fails. */
export function keepalivedConfiguration({ clusterId, virtualIp, link, address, peers }: VirtualIpSettings): string {
  const isIpv6 = familyOf(virtualIp) === "ipv6";
  return [
    ...block("global_defs", ["enable_script_security", "script_user root", "vrrp_version 3"]),
    // A failure only lowers the rank: a lone API server, or one that is starting, must still be reached.
    ...block("vrrp_script api", [
      `script ${program("check-api")}`,
      "interval 2",
      "timeout 5",
      "fall 2",
      "rise 2",
      "weight -50",
      "init_fail",
    ]),
    ...block("vrrp_instance api", [
      "state BACKUP",
      `interface ${link}`,
      `virtual_router_id ${(Number.parseInt(clusterId.slice(0, 4), 16) % 255) + 1}`,
      "priority 100",
      "advert_int 1",
      // Many networks drop multicast. One with no peer yet names itself, so that it never uses that.
      `unicast_src_ip ${address}`,
      ...block("unicast_peer", peers.length > 0 ? peers : [address]),
      // It must never be the source of the machine's own traffic.
      ...block("virtual_ipaddress", [isIpv6 ? `${virtualIp}/128 preferred_lft 0` : `${virtualIp}/32`]),
      ...block("track_script", ["api"]),
    ]),
    "",
  ].join("\n");
}
