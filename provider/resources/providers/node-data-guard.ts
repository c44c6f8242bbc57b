// What this run knows of a `ClusterNode`'s cluster, for when the node would take its host's data along.
import {
  clusterArgs,
  containsUnknown,
  DataLossError,
  messageOf,
  type NodeDestroyOptions,
  type NodeInputs,
  type NodeState,
  nodes,
  type Operation,
  valueAt,
} from "../../engine/index.js";
import type { Props } from "../provider.js";
import { isDeletedWithCluster, readInputs } from "../state/cluster-node.js";
import { wasChecked } from "./checked.js";
import { type ClusterIntent, guardReplacement, intentFor, mayAvoidReplacement, warningIf } from "./data-guard.js";

const intentOf = ({ cluster: { identity } }: NodeInputs): ClusterIntent | undefined => identity && intentFor(identity);

function refuseReplacement(cause: unknown): never {
  const message = messageOf(cause);
  if (cause instanceof DataLossError) throw new DataLossError(`The node would be replaced.\n${message}`, { cause });
  throw new DataLossError(
    `The node would be replaced, and may hold the data of claims. They cannot be listed: ${message}\n` +
      "Fix that, undo the edit, or set allowDataLoss on the cluster to let the data go.",
    { cause },
  );
}

/** For `diff`. */
export async function guardNewNode(
  state: NodeState,
  news: Props,
  replaces: readonly string[],
  operation: Operation,
): Promise<void> {
  if (!wasChecked(news) && !containsUnknown(news)) return;
  const [{ identity }, next] = [state.cluster, readInputs(news).cluster];
  if (!wasChecked(news) && identity && !next.identity) {
    const spec = await clusterArgs.parse(state.cluster.args, "kubernetes");
    return guardReplacement(identity, {}, spec?.kubernetes ?? true, operation);
  }
  const hasUnknownLogin = wasChecked(news) && containsUnknown(valueAt(next.args, ["nodeDefaults", "ssh"]));
  const decisive = replaces.filter((key) => key !== "ssh" || !hasUnknownLogin);
  const { allowDataLoss, isUncertain } = intentOf(state) ?? {};
  const mayStay = isUncertain || (!replaces.includes("cluster") && mayAvoidReplacement(news, decisive));
  await warningIf(
    mayStay,
    operation,
    nodes.guardDeletion(state, { allowDataLoss }, operation).catch(refuseReplacement),
  );
}

/** For a `check` with no old inputs. `--replace` looks like a creation that is tried again, so only `delete` refuses. */
export async function warnOfReplacement(inputs: NodeInputs, operation: Operation): Promise<void> {
  const guard = nodes.guardDeletion(inputs, { allowDataLoss: intentOf(inputs)?.allowDataLoss }, operation);
  // It is only a warning, and a preview has to work while the cluster cannot be reached.
  await warningIf(true, operation, guard).catch(() => undefined);
}

/**
 * For `delete`. Without its cluster as `deletedWith`, a node is deleted in a destroy too. That looks just like
 * `--target`, in which the cluster stays. Leaving the host to the cluster is right for both.
 */
export function deletionOptionsOf(state: NodeState, inputs: Props): NodeDestroyOptions {
  const intent = intentOf(state);
  const mayBeDestroy = !intent && !wasChecked(inputs) && !isDeletedWithCluster(inputs);
  return { allowDataLoss: intent?.allowDataLoss, mayLeaveHost: mayBeDestroy };
}
