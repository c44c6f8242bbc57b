import { execFileSync, type SpawnSyncReturns, spawnSync } from "node:child_process";

const OPTIONS = { encoding: "utf8", timeout: 30_000 } as const;

/** For a command that may fail. */
export const attempt = (command: string, args: string[], input?: string): SpawnSyncReturns<string> =>
  spawnSync(command, args, { input, ...OPTIONS });

export const run = (command: string, args: string[], input?: string): string =>
  execFileSync(command, args, { input, ...OPTIONS });

export const ip = <T>(...args: string[]): T[] => JSON.parse(run("ip", ["-json", ...args]) || "[]") as T[];

/** A line that fails, such as a route to an unreachable Node, must not stop the others. */
export function batch(command: "ip" | "bridge", lines: readonly string[], ...flags: string[]): void {
  const { stderr } = attempt(command, [...flags, "-force", "-batch", "-"], `${lines.join("\n")}\n`);
  if (stderr) console.error(stderr.trim());
}

/** Loads `rules`, which make `chain`, and sends the traffic of `hook` through that. */
export function loadChain(
  isIpv6: boolean,
  rules: string,
  [table, hook, chain]: readonly [string, string, string],
  place: "--append" | "--insert",
): void {
  const iptables = isIpv6 ? "ip6tables" : "iptables";
  run(`${iptables}-restore`, ["--wait", "--noflush"], rules);
  const jump = (verb: string): string[] => ["--wait", "-t", table, verb, hook, "-j", chain];
  if (attempt(iptables, jump("--check")).status !== 0) run(iptables, jump(place));
}
