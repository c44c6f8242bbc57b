import type { Operation } from "../../engine/base/operation.js";
import { attachTerminal } from "../../engine/drivers/docker/terminal.js";
import { choose, nodeOf, requireRunning } from "../clusters.js";

/** Control planes have an administrator's kubeconfig, so kubectl works there. */
const ENV = ["KUBECONFIG=/etc/kubernetes/admin.conf"];

export async function shell(
  operation: Operation,
  command: string[],
  options: { cluster?: string; node?: string },
): Promise<void> {
  const chosen = await choose(options.cluster, operation);
  const node = options.node ? nodeOf(chosen, options.node) : chosen.nodes[0];
  if (!node) throw new Error(`"${chosen.identity.name}" has no node. Run \`pulumi up --refresh\`.`);
  requireRunning(chosen, [node]);
  process.exitCode = await attachTerminal(
    chosen.engine,
    node.name,
    command.length > 0 ? command : ["bash"],
    ENV,
    operation.signal,
  );
}
