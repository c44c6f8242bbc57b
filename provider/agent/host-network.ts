// Changes the node's routes, rules, addresses and CNI configuration.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { attempt, batch, ip, loadChain, run } from "./commands.js";
import type { AgentSettings } from "./contract.js";
import { isIpv6 } from "./objects.js";
import {
  cniConfiguration,
  MASQUERADE_CHAIN,
  masqueradeRules,
  type Route,
  SERVICES_CHAIN,
  unknownServiceRules,
} from "./pod-network.js";
import { endOf, isOffLink, setTunnel, TUNNEL, tunnelOverhead } from "./tunnel.js";

export interface NodeNetwork {
  readonly address: string;
  readonly ranges: readonly string[];
  readonly routes: readonly Route[];
  readonly exempt: readonly string[];
  readonly vxlan?: AgentSettings["vxlan"];
}

/** Marks the routes that are ours to remove. No routing daemon uses this number. */
const ROUTE_PROTOCOL = "201";
const CNI_FILE = "/etc/cni/net.d/10-localcluster.conflist";
/** Tells a restarted agent which addresses are its own. It goes when they do, at a reboot. */
const HELD_FILE = "/run/localcluster/held-addresses";

const linkOf = (address: string): { ifname: string; mtu: number } | undefined =>
  ip<{ ifname: string; mtu: number }>("address", "show", "to", address).find((link) => link.mtu);

function route(family: "-4" | "-6", routes: readonly Route[], tunnelled: readonly Route[]): void {
  const stale = ip<{ dst: string }>(family, "route", "show", "proto", ROUTE_PROTOCOL).filter(
    ({ dst }) => !routes.some(({ range }) => range === dst),
  );
  const way = (each: Route): string =>
    tunnelled.includes(each) ? `${endOf(each.range)} dev ${TUNNEL} onlink` : each.via;
  const commands = [
    ...stale.map(({ dst }) => `route delete ${dst} proto ${ROUTE_PROTOCOL}`),
    ...routes.map((each) => `route replace ${each.range} via ${way(each)} proto ${ROUTE_PROTOCOL}`),
  ];
  batch("ip", commands, family);
}

export function applyNetwork({ address, ranges, routes, exempt, vxlan }: NodeNetwork): void {
  // Pods leave room for a tunnel before there is one, so that a far node can join with no pod restarted.
  const mtu = (linkOf(address)?.mtu ?? 1500) - (vxlan ? tunnelOverhead(address) : 0);
  const tunnelled = routes.filter((each) => vxlan === "always" || (vxlan === "auto" && isOffLink(each)));
  if (vxlan) setTunnel(address, ranges, tunnelled, mtu);
  // A far node's network would drop a packet that comes from a pod's own address.
  const kept = exempt.filter((each) => !tunnelled.some(({ via }) => via === each));
  for (const range of ranges) {
    const sameFamily = routes.filter(({ via }) => isIpv6(via) === isIpv6(range));
    route(isIpv6(range) ? "-6" : "-4", sameFamily, tunnelled);
    loadChain(isIpv6(range), masqueradeRules(range, kept), ["nat", "POSTROUTING", MASQUERADE_CHAIN], "--append");
  }
  // This file is what makes the node Ready, so it comes last.
  writeFileSync(`${CNI_FILE}.new`, JSON.stringify(cniConfiguration(ranges, mtu)));
  renameSync(`${CNI_FILE}.new`, CNI_FILE);
}

/** It only saves time, so a kernel that cannot do it still serves. */
export function refuseUnknownServices(subnet: string): void {
  try {
    loadChain(isIpv6(subnet), unknownServiceRules(subnet), ["filter", "FORWARD", SERVICES_CHAIN], "--insert");
  } catch (error) {
    console.error(`${error}`);
  }
}

/** Makes `desired` the only further addresses on the link of the node's own. */
export function holdAddresses(own: string, desired: readonly string[]): void {
  const held = existsSync(HELD_FILE) ? readFileSync(HELD_FILE, "utf8").split("\n").filter(Boolean) : [];
  const link = held.length + desired.length > 0 ? linkOf(own)?.ifname : undefined;
  if (!link) return;
  const onLink = (address: string): string[] => [`${address}/${isIpv6(address) ? 128 : 32}`, "dev", link];
  for (const address of held) if (!desired.includes(address)) attempt("ip", ["address", "delete", ...onLink(address)]);
  mkdirSync(dirname(HELD_FILE), { recursive: true });
  writeFileSync(HELD_FILE, desired.join("\n"));
  for (const address of desired) {
    // A deprecated address is never chosen as the source of the node's own traffic.
    run("ip", ["address", "replace", ...onLink(address), ...(isIpv6(address) ? ["nodad", "preferred_lft", "0"] : [])]);
    // Neighbours may remember another node at this address.
    if (!isIpv6(address)) execFile("arping", ["-U", "-c", "1", "-I", link, address], () => undefined);
  }
}
