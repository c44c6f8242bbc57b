// What this run knows of a `ClusterNode`'s cluster, for when the node would take its host's data along.
import {
  containsUnknown,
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
import { type ClusterIntent, guardReplacement, intentFor, mayBeSpared, warningIf } from "./data-guard.js";

const intentOf = ({ cluster: { identity } }: NodeInputs): ClusterIntent | undefined => identity && intentFor(identity);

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
    return guardReplacement(identity, {}, await nodes.hasKubernetes(state), operation);
  }
  const hasUnknownLogin = wasChecked(news) && containsUnknown(valueAt(next.args, ["nodeDefaults", "ssh"]));
  const decisive = replaces.filter((key) => key !== "ssh" || !hasUnknownLogin);
  const { allowDataLoss, isUncertain } = intentOf(state) ?? {};
  const mayStay = isUncertain || (!replaces.includes("cluster") && mayBeSpared(news, decisive));
  await warningIf(mayStay, operation, nodes.guardReplacement(state, { allowDataLoss }, operation));
}

/** For a `check` with no old inputs. `--replace` looks like a creation that is tried again, so only `delete` refuses. */
export async function warnOfReplacement(inputs: NodeInputs, operation: Operation): Promise<void> {
  const guard = nodes.guardRemoval(inputs, { allowDataLoss: intentOf(inputs)?.allowDataLoss }, operation);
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
