// Makes the node's routes, rules and CNI configuration what pod-network.ts says.
import { execFileSync, spawnSync } from "node:child_process";
import { renameSync, writeFileSync } from "node:fs";
import { cniConfiguration, isIpv6, MASQUERADE_CHAIN, masqueradeRules, type Route } from "./pod-network.js";

export interface NodeNetwork {
  readonly address: string;
  readonly ranges: readonly string[];
  readonly routes: readonly Route[];
  readonly exempt: readonly string[];
}

/** Marks the routes that are ours to remove. No routing daemon uses this number. */
const ROUTE_PROTOCOL = "201";
const CNI_FILE = "/etc/cni/net.d/10-localcluster.conflist";

const run = (command: string, args: string[], input?: string): string =>
  execFileSync(command, args, { input, encoding: "utf8", timeout: 30_000 });

const ip = <T>(...args: string[]): T[] => JSON.parse(run("ip", ["-json", ...args]) || "[]") as T[];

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
  const mtu = ip<{ mtu?: number }>("address", "show", "to", address).find((link) => link.mtu)?.mtu ?? 1500;
  writeFileSync(`${CNI_FILE}.new`, JSON.stringify(cniConfiguration(ranges, mtu)));
  renameSync(`${CNI_FILE}.new`, CNI_FILE);
}
