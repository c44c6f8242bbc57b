// Changes the node's routes, rules, addresses and CNI configuration.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isIpv6 } from "./objects.js";
import { cniConfiguration, MASQUERADE_CHAIN, masqueradeRules, type Route } from "./pod-network.js";

export interface NodeNetwork {
  readonly address: string;
  readonly ranges: readonly string[];
  readonly routes: readonly Route[];
  readonly exempt: readonly string[];
}

/** Marks the routes that are ours to remove. No routing daemon uses this number. */
const ROUTE_PROTOCOL = "201";
const CNI_FILE = "/etc/cni/net.d/10-localcluster.conflist";
/** Tells a restarted agent which addresses are its own. It goes when they do, at a reboot. */
const HELD_FILE = "/run/localcluster/held-addresses";

const run = (command: string, args: string[], input?: string): string =>
  execFileSync(command, args, { input, encoding: "utf8", timeout: 30_000 });

const ip = <T>(...args: string[]): T[] => JSON.parse(run("ip", ["-json", ...args]) || "[]") as T[];

const linkOf = (address: string): { ifname: string; mtu: number } | undefined =>
  ip<{ ifname: string; mtu: number }>("address", "show", "to", address).find((link) => link.mtu);

function route(family: "-4" | "-6", routes: readonly Route[]): void {
  const stale = ip<{ dst: string }>(family, "route", "show", "proto", ROUTE_PROTOCOL).filter(
    ({ dst }) => !routes.some(({ range }) => range === dst),
  );
  const commands = [
    ...stale.map(({ dst }) => `route delete ${dst} proto ${ROUTE_PROTOCOL}\n`),
    ...routes.map(({ range, via }) => `route replace ${range} via ${via} proto ${ROUTE_PROTOCOL}\n`),
  ];
  // A Node that we have no link to must not cost the others their routes.
  const { stderr } = spawnSync("ip", [family, "-force", "-batch", "-"], { input: commands.join(""), encoding: "utf8" });
  if (stderr) console.error(stderr.trim());
}

function masquerade(range: string, exempt: readonly string[]): void {
  const iptables = isIpv6(range) ? "ip6tables" : "iptables";
  run(`${iptables}-restore`, ["--wait", "--noflush"], masqueradeRules(range, exempt));
  const jump = (verb: string): string[] => ["--wait", "-t", "nat", verb, "POSTROUTING", "-j", MASQUERADE_CHAIN];
  if (spawnSync(iptables, jump("--check")).status !== 0) run(iptables, jump("--append"));
}

export function applyNetwork({ address, ranges, routes, exempt }: NodeNetwork): void {
  for (const range of ranges) {
    const sameFamily = routes.filter(({ via }) => isIpv6(via) === isIpv6(range));
    route(isIpv6(range) ? "-6" : "-4", sameFamily);
    masquerade(range, exempt);
  }
  // This file is what makes the node Ready, so it comes last.
  const mtu = linkOf(address)?.mtu ?? 1500;
  writeFileSync(`${CNI_FILE}.new`, JSON.stringify(cniConfiguration(ranges, mtu)));
  renameSync(`${CNI_FILE}.new`, CNI_FILE);
}

/** Makes `wanted` the only further addresses on the link of the node's own. */
export function holdAddresses(own: string, wanted: readonly string[]): void {
  const held = existsSync(HELD_FILE) ? readFileSync(HELD_FILE, "utf8").split("\n").filter(Boolean) : [];
  const link = held.length + wanted.length > 0 ? linkOf(own)?.ifname : undefined;
  if (!link) return;
  const alone = (address: string): string[] => [`${address}/${isIpv6(address) ? 128 : 32}`, "dev", link];
  for (const address of held) if (!wanted.includes(address)) spawnSync("ip", ["address", "delete", ...alone(address)]);
  mkdirSync(dirname(HELD_FILE), { recursive: true });
  writeFileSync(HELD_FILE, wanted.join("\n"));
  for (const address of wanted) {
    // A deprecated address is never chosen as the source of the node's own traffic.
    run("ip", ["address", "replace", ...alone(address), ...(isIpv6(address) ? ["nodad", "preferred_lft", "0"] : [])]);
    // Neighbours may remember another node at this address.
    if (!isIpv6(address)) execFile("arping", ["-U", "-c", "1", "-I", link, address], () => undefined);
  }
}
