// Who may reach what on each machine. It changes nothing.

import ipaddr from "ipaddr.js";
import { addressAt, asSubnet, overlap, prefixOf } from "../../base/subnets.js";
import type { HostState } from "../../drivers/driver.js";
import type { FirewallPolicy, Opened } from "../../node/firewall.js";
import { EVERYWHERE, type FirewallFacts, type FirewallSettings } from "../../node/firewall-facts.js";
import { traitsOf } from "../../spec/drivers.js";
import type { Identity } from "../../spec/identity.js";
import { allowFromOf } from "../../spec/node-firewall.js";
import { type DesiredFirewalls, USUAL_SERVICES } from "./desired.js";

export interface Peer extends Pick<HostState, "name" | "role" | "owner" | "addresses"> {
  readonly facts?: FirewallFacts;
}

const PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"];

const distinct = (items: readonly string[]): string[] => [...new Set(items)].sort();
const bare = (subnet: string): string => ipaddr.parseCIDR(subnet)[0].toString();
const isSingle = (subnet: string): boolean => prefixOf(subnet) === prefixOf(asSubnet(bare(subnet)));
const isWithin = (subnet: string, outer: string): boolean =>
  overlap(subnet, outer) && prefixOf(subnet) >= prefixOf(outer);

/** A machine may send from any address of its link. Single ones are left out: a LoadBalancer's moves between nodes. */
function sourcesOf({ addresses, facts }: Peer): string[] {
  const all = facts?.addresses ?? [];
  const link = all.find(({ subnet }) => bare(subnet) === addresses[0])?.link;
  const others = all.filter((each) => each.link === link && !isSingle(each.subnet)).map(({ subnet }) => bare(subnet));
  return [...addresses.filter(Boolean), ...others].map(asSubnet);
}

function privateSubnets({ addresses }: FirewallFacts, { podSubnet }: Identity): string[] {
  return addresses
    .map(({ subnet }) => `${addressAt(subnet, 0)}/${prefixOf(subnet)}`)
    .filter((subnet) => !isSingle(subnet) && PRIVATE.some((range) => isWithin(subnet, range)))
    .filter((subnet) => !podSubnet.some((pods) => overlap(subnet, pods)));
}

/** The builtin network sends pods' packets bare only to a node on the same link. Another may route them from anywhere. */
function outerLinks(facts: FirewallFacts, others: readonly Peer[], { cni }: Identity): string[] {
  const theirs = others.flatMap(({ addresses }) => addresses.filter(Boolean).map(asSubnet));
  const shared = facts.directRoutes.filter(({ subnet }) => theirs.some((address) => overlap(subnet, address)));
  return cni === "builtin"
    ? distinct(facts.defaultLinks).filter((link) => !shared.some((each) => each.link === link))
    : [];
}

/** A wide range, such as Fedora Workstation's 1025-65535, was not opened with the cluster in mind. */
function isOnPurpose({ range }: Opened, nodePorts: string): boolean {
  const [first = 0, last] = range.split("-").map(Number);
  const [lowest = 0, highest = 0] = nodePorts.split("-").map(Number);
  return last === undefined || (first >= lowest && last <= highest);
}

/** What the resource does not know itself stays as the machine, or a control plane, was last told. */
function settingsFor(
  peer: Peer,
  peers: readonly Peer[],
  desired: DesiredFirewalls,
  { driver }: Identity,
): FirewallSettings {
  const own = peer.owner === desired.owner ? desired.nodes[peer.name] : undefined;
  const { settings, login } = peer.facts ?? {};
  const source = peers.find(({ role, facts }) => role === "control-plane" && facts?.settings);
  const { nodePorts, usesIpvs } = desired.services ?? source?.facts?.settings ?? settings ?? USUAL_SERVICES;
  return {
    allowFrom: own === undefined ? (settings?.allowFrom ?? []) : allowFromOf(own),
    nodePorts,
    usesIpvs,
    logins: traitsOf(driver).isRemote ? distinct([...(login ? [login.address] : []), ...desired.ownAddresses]) : [],
  };
}

export function policyFor(
  peer: Peer & { readonly facts: FirewallFacts },
  peers: readonly Peer[],
  desired: DesiredFirewalls,
  identity: Identity,
): { policy: FirewallPolicy; settings: FirewallSettings } {
  const { facts, role } = peer;
  const { podSubnet, serviceSubnet, machines, driver } = identity;
  const settings = settingsFor(peer, peers, desired, identity);
  const { nodePorts, usesIpvs, allowFrom, logins } = settings;
  const clients = [
    ...allowFrom,
    ...[...logins, ...desired.balancer].map(asSubnet),
    ...privateSubnets(facts, identity),
    // All that reaches a virtual machine comes through the port that `apiServer.listenAddress` has published.
    ...(traitsOf(driver).hostType === "vm" ? [EVERYWHERE.ipv4] : []),
  ];
  // Under IPVS the whole range is closed, and sshd may listen in it.
  const ssh = facts.login && usesIpvs ? [{ protocol: "tcp", range: facts.login.port }] : [];
  const others = peers.filter(({ name }) => name !== peer.name);
  const policy = {
    ...{ role, podSubnet, serviceSubnet, nodePorts, usesIpvs },
    hasVirtualIp: Boolean(machines?.virtualIp),
    nodes: distinct([...peers.flatMap(sourcesOf), ...(machines?.virtualIp ? [asSubnet(machines.virtualIp)] : [])]),
    clients: distinct(clients),
    opened: [...ssh, ...facts.opened.filter((each) => isOnPurpose(each, nodePorts))],
    outerLinks: outerLinks(facts, others, identity),
  };
  return { policy, settings };
}
