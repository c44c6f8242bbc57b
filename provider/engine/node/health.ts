import type { HealthCheck } from "../../agent/contract.js";
import { execute, type Host, WholeInput } from "../transport/host.js";
import { agentFiles } from "./node-files.js";
import { program } from "./paths.js";

/**
 * Waits on the host, in one process, and returns the problem of a check that has not passed after `seconds`.
 * The program goes along, because the `localcluster` command also starts nodes that have another release's files.
 */
export async function healthProblem(
  host: Host,
  checks: readonly HealthCheck[],
  seconds: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const module = agentFiles().find(({ path }) => path === program("agent/health.js"))?.content;
  const stdin = new WholeInput(`${module}\nconsole.log(await firstProblem(${JSON.stringify(checks)}, ${seconds}));`);
  return (await execute(host, ["node", "--input-type=module"], { signal, stdin })).trim() || undefined;
}
