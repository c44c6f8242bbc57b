// What a machine's firewall rules depend on, as node-files/machine/firewall-facts finds it.
import ipaddr from "ipaddr.js";
import { asSubnet, type Family } from "../base/subnets.js";
import type { Host } from "../transport/host.js";
import type { Opened } from "./firewall.js";
import { parseScriptOutput, runScript, type ScriptOutput } from "./scripts.js";

/** Kept on the machine, for resources that have to write its rules and do not know its arguments. Add to it, never rename. */
export interface FirewallSettings {
  readonly allowFrom: readonly string[];
  readonly nodePorts: string;
  readonly usesIpvs: boolean;
  /** The addresses of the user's machine at the last `up`. */
  readonly logins: readonly string[];
}

interface OnLink {
  readonly link: string;
  readonly subnet: string;
}

export interface FirewallFacts {
  readonly isOn: boolean;
  /** The built-in chains jump to ours. */
  readonly isLoaded: boolean;
  readonly settings?: FirewallSettings;
  /** The hash of the rules that it was last given. */
  readonly hash?: string;
  /** Where this SSH connection comes from, and the port that it came to. */
  readonly login?: { readonly address: string; readonly port: string };
  /** Each with the prefix of its subnet. */
  readonly addresses: readonly OnLink[];
  /** What it reaches with no router. */
  readonly directRoutes: readonly OnLink[];
  readonly defaultLinks: readonly string[];
  readonly opened: readonly Opened[];
}

const FAMILIES: readonly Family[] = ["ipv4", "ipv6"];
export const EVERYWHERE = { ipv4: "0.0.0.0/0", ipv6: "::/0" } as const;
const FIREWALLD_SERVICES: Record<string, string> = { http: "80/tcp", https: "443/tcp", "kube-apiserver": "6443/tcp" };
const WITHOUT_EFFECT =
  / -m (tcp|udp|multiport|comment --comment ("(\\.|[^"])*"|\S+)|(state --state|conntrack --ctstate) \S*NEW\S*)/g;
const ACCEPTS_PORTS = /^-A \S+(?: -s (\S+))?(?: -i (\S+))? -p (tcp|udp) --dports? ([\d:,]+) -j ACCEPT$/;

const withPrefix = (address: string): string => (address.includes("/") ? address : asSubnet(address));

/** A rule with any other condition is not understood, and so opens nothing. */
function openedBy(rule: string, family: Family): Opened[] {
  const [, source, link, protocol = "", ports] = ACCEPTS_PORTS.exec(rule.replace(WITHOUT_EFFECT, "")) ?? [];
  return ports?.split(",").map((range) => ({ family, source, link, protocol, range: range.replace(":", "-") })) ?? [];
}

function openedInFirewalld({ firewalld = [], firewalldOurs = [] }: ScriptOutput): Opened[] {
  return firewalld
    .filter((entry) => !firewalldOurs.includes(entry))
    .flatMap((entry) => {
      const [, range, protocol] = /^([\d-]+)\/(tcp|udp)$/.exec(FIREWALLD_SERVICES[entry] ?? entry) ?? [];
      return range && protocol ? { range, protocol } : [];
    });
}

function directRoute(line: string, family: Family): OnLink[] {
  const [, target = "", link] = /^(\S+) .*?\bdev (\S+)/.exec(line.replace(/^unicast /, "")) ?? [];
  const subnet = target === "default" ? EVERYWHERE[family] : withPrefix(target);
  return link && ipaddr.isValidCIDR(subnet) ? [{ link, subnet }] : [];
}

function loginIn(connection = ""): FirewallFacts["login"] {
  const [from = "", , , port = ""] = connection.replace(/%\S+/g, "").split(" ");
  return ipaddr.isValid(from) && /^\d+$/.test(port) ? { address: ipaddr.process(from).toString(), port } : undefined;
}

/** Nothing for a machine that is not provisioned yet, or is being reset. */
export async function readFirewallFacts(host: Host, signal: AbortSignal): Promise<FirewallFacts | undefined> {
  const found = parseScriptOutput(await runScript(host, "machine/firewall-facts", [], signal));
  if (!found.switch) return undefined;
  const settings = found.settings?.[0];
  return {
    isOn: found.switch[0] === "on",
    // Two hooks in each of two tables.
    isLoaded: (found.ipv4Rule ?? []).filter((rule) => /^-A (\w+) -j LOCALCLUSTER-\1$/.test(rule)).length >= 4,
    settings: settings ? (JSON.parse(settings) as FirewallSettings) : undefined,
    hash: found.hash?.[0],
    login: loginIn(found.login?.[0]),
    addresses: (found.address ?? []).map((line) => {
      const [link = "", address = ""] = line.split(" ");
      return { link, subnet: withPrefix(address) };
    }),
    directRoutes: FAMILIES.flatMap(
      (family) => found[`${family}Route`]?.flatMap((line) => directRoute(line, family)) ?? [],
    ),
    defaultLinks: [...new Set(found.defaultLink)],
    opened: [
      ...FAMILIES.flatMap((family) => found[`${family}Rule`]?.flatMap((rule) => openedBy(rule, family)) ?? []),
      ...openedInFirewalld(found),
    ],
  };
}
