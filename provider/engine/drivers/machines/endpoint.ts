// The API's address on machines: keepalived moves the virtual IP, if there is one, between the control planes.
import { isDeepStrictEqual } from "node:util";
import { familyOf } from "../../base/subnets.js";
import { PATHS, program } from "../../node/paths.js";
import type { Identity } from "../../spec/identity.js";
import { execute, writeFiles } from "../../transport/host.js";
import type { ApiEndpoint, EndpointState } from "../driver.js";
import { isCompleteControlPlane, type MachineConnections, type Member } from "./connections.js";
import { writeMachineRecord } from "./records.js";

const KEEPALIVED = { unit: "localcluster-keepalived", file: `${PATHS.settings}/keepalived.conf` };

const block = (title: string, lines: readonly string[]): string[] => [
  `${title} {`,
  ...lines.map((line) => `  ${line}`),
  "}",
];

/** All are equal, so the address stays where it is until its holder fails. `peers` are the others' addresses. */
function keepalivedConfiguration(clusterId: string, virtualIp: string, member: Member, peers: string[]): string {
  const [address, link] = [member.addresses[0], member.records?.claim?.link ?? ""];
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

export const endpointOf = ({ clusterId, machines }: Identity, connections: MachineConnections): ApiEndpoint => ({
  /** It has no process of its own to stop. Its backends are those that all control planes agree on. */
  async observe(): Promise<EndpointState> {
    const [first = [], ...others] = (await connections.members()).flatMap(({ records }) =>
      records?.backends ? [records.backends] : [],
    );
    return { power: "running", backends: others.every((each) => isDeepStrictEqual(each, first)) ? first : [] };
  },

  async configure(backends, { signal }): Promise<void> {
    const virtualIp = machines?.virtualIp;
    for (const member of (await connections.members()).filter(isCompleteControlPlane)) {
      const { machine, host } = member;
      if (virtualIp && backends.some(({ name }) => name === machine.name)) {
        const peers = backends.flatMap(({ name, address }) => (name === machine.name ? [] : address));
        const content = keepalivedConfiguration(clusterId, virtualIp, member, peers);
        await writeFiles(host, [{ path: KEEPALIVED.file, content }], signal);
        await execute(host, ["systemctl", "--quiet", "enable", KEEPALIVED.unit], { signal });
        await execute(host, ["systemctl", "reload-or-restart", KEEPALIVED.unit], { signal });
      } else if (virtualIp) {
        await execute(host, ["systemctl", "--quiet", "disable", "--now", KEEPALIVED.unit], { signal });
        await execute(host, ["rm", "-f", KEEPALIVED.file], { signal });
      }
      await writeMachineRecord(host, "backends", { backends }, signal);
    }
  },
});
