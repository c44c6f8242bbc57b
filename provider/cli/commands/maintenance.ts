import { management } from "../../engine/index.js";
import { megabytes, printJson, printTable, type Terminal } from "../terminal.js";

export async function doctor(terminal: Terminal, { json }: { json?: boolean }): Promise<void> {
  const findings = await management.runChecks(terminal);
  if (json) printJson(terminal, findings);
  for (const { check, result, found, fix } of json ? [] : findings) {
    terminal.print(`${result.padEnd(8)}${check}: ${found}${fix ? `\n        ${fix}` : ""}`);
  }
  if (findings.some(({ result }) => result === "failed")) terminal.setExitCode(1);
}

export async function logs(
  terminal: Terminal,
  cluster: string | undefined,
  { output }: { output?: string },
): Promise<void> {
  const { report, file } = await management.collectLogs({ cluster, output }, terminal);
  terminal.print(`${report}\nWrote ${file}`);
}

export async function gc(
  terminal: Terminal,
  clusters: string[],
  { yes, json, caches }: { yes?: boolean; json?: boolean; caches?: boolean },
): Promise<void> {
  const { items, remove } = await management.findGarbage({ clusters, caches }, terminal);
  const rows = items.map(({ kind, name, bytes }) => [kind, name, bytes === undefined ? "" : `${megabytes(bytes)} MB`]);
  if (json) printJson(terminal, items);
  else printTable(terminal, rows);
  if (items.length === 0) return terminal.status("There is nothing to remove.");
  if (!yes) return terminal.status("Nothing was removed. Add --yes to remove what is listed.");
  await remove();
  const advice = " If a Pulumi stack still has the cluster, `pulumi up --refresh` there creates a new, empty one.";
  terminal.status(`Removed what is listed.${clusters.length > 0 ? advice : ""}`);
}
