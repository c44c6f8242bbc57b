// Firewall rules that allow the cluster's traffic, drop other sources, and keep pods from a cloud's metadata service.
import { VXLAN_PORT } from "../../agent/contract.js";
import type { ArchiveEntry } from "../base/archive.js";
import { type Family, familyOf } from "../base/subnets.js";
import { API_PORT } from "../spec/identity.js";
import type { Role } from "../spec/node.js";
import { PATHS } from "./paths.js";

const METADATA = { ipv4: "169.254.169.254", ipv6: "fd00:ec2::254" } as const;
const VRRP = "112";
/** kube-proxy marks what it is to masquerade, in every mode. */
const SERVICE_MARK = "0x4000/0x4000";
const [NODES, CLIENTS] = ["LOCALCLUSTER-NODES", "LOCALCLUSTER-CLIENTS"];

export interface Ports {
  readonly protocol: string;
  /** One port, or a range such as `30000-32767`. */
  readonly range: string;
}

/** What a rule of the machine's owner accepts. */
export interface Opened extends Ports {
  readonly source?: string;
  readonly link?: string;
  /** Absent for both. */
  readonly family?: Family;
}

export interface FirewallPolicy {
  readonly role: Role;
  readonly hasVirtualIp: boolean;
  readonly podSubnet: readonly string[];
  readonly serviceSubnet: readonly string[];
  readonly nodePorts: string;
  /** Under IPVS a NodePort looks like a port of the machine's own. */
  readonly usesIpvs: boolean;
  readonly nodes: readonly string[];
  /** The subnets that reach the API and Services too. */
  readonly clients: readonly string[];
  readonly opened: readonly Opened[];
  /** The links on which no pod's packet can arrive. */
  readonly outerLinks: readonly string[];
}

const tcp = (range: string | number): Ports => ({ protocol: "tcp", range: `${range}` });
const udp = (range: string | number): Ports => ({ protocol: "udp", range: `${range}` });

/** etcd, the etcd for Events, the kubelet, kube-proxy's health and the tunnel. */
const portsForNodes = ({ role }: FirewallPolicy): Ports[] => [
  ...(role === "control-plane" ? [tcp("2379-2380"), tcp("2382-2383")] : []),
  ...[tcp(10_250), tcp(10_256), udp(VXLAN_PORT)],
];
const apiPorts = ({ role }: FirewallPolicy): Ports[] => (role === "control-plane" ? [tcp(API_PORT)] : []);
const nodePorts = (policy: FirewallPolicy): Ports[] => [tcp(policy.nodePorts), udp(policy.nodePorts)];
const hasVrrp = ({ role, hasVirtualIp }: FirewallPolicy): boolean => hasVirtualIp && role === "control-plane";

const to = ({ protocol, range }: Ports): string => `-p ${protocol} --dport ${range.replace("-", ":")}`;
const beforeDnat = (range: string): string => `-m conntrack --ctorigdstport ${range.replace("-", ":")}`;

const nodeMatches = (policy: FirewallPolicy): string[] => [
  ...portsForNodes(policy).map(to),
  ...(hasVrrp(policy) ? [`-p ${VRRP}`] : []),
];

function table(name: string, chains: Record<string, readonly string[]>): string[] {
  return [
    `*${name}`,
    ...Object.keys(chains).map((chain) => `:${chain} - [0:0]`),
    ...Object.entries(chains).flatMap(([chain, rules]) => rules.map((rule) => `-A ${chain} ${rule}`)),
    "COMMIT",
  ];
}

/**
 * Drops what other sources send to the cluster. It is in the mangle table, which sees a packet after kube-proxy's DNAT
 * and before any filter rule: kube-proxy keeps its own ACCEPT at the top of those, and firewalld accepts all DNAT.
 */
function dropRules(policy: FirewallPolicy): string[] {
  const { podSubnet, serviceSubnet, nodes, clients, opened, outerLinks, usesIpvs } = policy;
  const first = [
    ...podSubnet.flatMap((pods) => outerLinks.map((link) => `-i ${link} -s ${pods} -j DROP`)),
    "-i lo -j RETURN",
    "-m conntrack --ctstate ESTABLISHED,RELATED -j RETURN",
    // An opened port is one of the machine's, and not that of every pod and Service.
    ...[...podSubnet, ...serviceSubnet].map((subnet) => `-m conntrack --ctorigdst ${subnet} -g ${CLIENTS}`),
    ...opened.map(
      ({ link, source, protocol, range }) =>
        `${link ? `-i ${link} ` : ""}${source ? `-s ${source} ` : ""}-p ${protocol} ${beforeDnat(range)} -j RETURN`,
    ),
  ];
  // The range alone would close the owner's programs that listen in it.
  const toServices = [`-m mark --mark ${SERVICE_MARK}`, ...podSubnet.map((pods) => `-d ${pods}`)];
  const toLocalEndpoints = usesIpvs ? nodePorts(policy).map(to) : [`${beforeDnat(policy.nodePorts)} --ctstate DNAT`];
  const forClients = (matches: string[]): string[] => matches.map((match) => `${match} -g ${CLIENTS}`);
  return table("mangle", {
    [NODES]: [...[...podSubnet, ...nodes].map((source) => `-s ${source} -j RETURN`), "-j DROP"],
    [CLIENTS]: [...clients.map((source) => `-s ${source} -j RETURN`), `-g ${NODES}`],
    "LOCALCLUSTER-INPUT": [
      ...first,
      ...nodeMatches(policy).map((match) => `${match} -g ${NODES}`),
      ...forClients([...apiPorts(policy).map(to), ...toServices, ...toLocalEndpoints]),
    ],
    "LOCALCLUSTER-FORWARD": [...first, ...forClients(toServices)],
  });
}

/** Goes ahead of the machine's own rules. */
function acceptRules(policy: FirewallPolicy): string[] {
  const { podSubnet, nodes, clients } = policy;
  return table("filter", {
    [NODES]: nodes.map((source) => `-s ${source} -j ACCEPT`),
    [CLIENTS]: [...clients.map((source) => `-s ${source} -j ACCEPT`), `-j ${NODES}`],
    "LOCALCLUSTER-INPUT": [
      ...podSubnet.map((pods) => `-s ${pods} -j ACCEPT`),
      ...nodeMatches(policy).map((match) => `${match} -j ${NODES}`),
      ...[...apiPorts(policy), ...nodePorts(policy)].map((ports) => `${to(ports)} -j ${CLIENTS}`),
    ],
    "LOCALCLUSTER-FORWARD": podSubnet.flatMap((pods) => {
      const metadata = `-s ${pods} -d ${METADATA[familyOf(pods)]}`;
      return [
        // Some clouds have their resolver at the same address.
        ...[udp(53), tcp(53)].map((ports) => `${metadata} ${to(ports)} -j ACCEPT`),
        `${metadata} -j REJECT`,
        `-s ${pods} -j ACCEPT`,
        `-d ${pods} -j ACCEPT`,
      ];
    }),
  });
}

function iptablesRules(bothFamilies: FirewallPolicy, family: Family): string[] {
  const own = (subnets: readonly string[]): string[] => subnets.filter((subnet) => familyOf(subnet) === family);
  const policy = {
    ...bothFamilies,
    podSubnet: own(bothFamilies.podSubnet),
    serviceSubnet: own(bothFamilies.serviceSubnet),
    nodes: own(bothFamilies.nodes),
    clients: own(bothFamilies.clients),
    opened: bothFamilies.opened.filter((each) => (each.family ?? family) === family),
  };
  return [...dropRules(policy), ...acceptRules(policy)];
}

/** Rich rules are spelt as firewalld lists them, which is how the script knows those that it has. */
function firewalldRules(policy: FirewallPolicy): string[] {
  const port = ({ protocol, range }: Ports): string => `port port="${range}" protocol="${protocol}"`;
  const accept = (sources: readonly string[], elements: string[]): string[] =>
    sources.flatMap((source) =>
      elements.map(
        (each) => `active rich-rule rule family="${familyOf(source)}" source address="${source}" ${each} accept`,
      ),
    );
  const { nodes, clients, podSubnet } = policy;
  return [
    ...accept(nodes, [...portsForNodes(policy).map(port), ...(hasVrrp(policy) ? ['protocol value="vrrp"'] : [])]),
    ...accept([...new Set([...nodes, ...clients])], [...apiPorts(policy), ...nodePorts(policy)].map(port)),
    ...podSubnet.map((pods) => `trusted source ${pods}`),
  ];
}

/** Both families have rules, since the API and the kubelet listen on both in any cluster. */
export const firewallFiles = (policy: FirewallPolicy): ArchiveEntry[] =>
  Object.entries({
    iptables: iptablesRules(policy, "ipv4"),
    ip6tables: iptablesRules(policy, "ipv6"),
    firewalld: firewalldRules(policy),
  }).map(([name, lines]) => ({ path: `${PATHS.settings}/${name}.rules`, content: `${lines.join("\n")}\n` }));
