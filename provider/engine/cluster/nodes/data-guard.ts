// Whether a node may take its host's data along. Nothing is changed.
import { type Consent, DataLossError, refuseDataLoss } from "../../base/data-loss.js";
import { messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import type { NodeInputs, NodeState } from "./state.js";

/** Throws as `destroy` would, for the data on the host that these inputs own, if there is one. */
export async function guardRemoval(
  inputs: NodeInputs,
  { allowDataLoss }: Pick<Consent, "allowDataLoss">,
  operation: Operation,
  state?: NodeState,
): Promise<void> {
  if (allowDataLoss) return;
  const [{ openForRemoval }, { guardOwnHosts }] = await Promise.all([import("./open.js"), import("../inspect.js")]);
  const { cluster, desired } = await openForRemoval(inputs, state, operation);
  await guardOwnHosts(cluster, desired, allowDataLoss, operation);
}

/** Throws a `DataLossError` when the node holds the data of claims, or when that cannot be told. */
export async function guardReplacement(
  state: NodeState,
  consent: Pick<Consent, "allowDataLoss">,
  operation: Operation,
): Promise<void> {
  try {
    await guardRemoval(state, consent, operation, state);
  } catch (error) {
    const message = messageOf(error);
    if (error instanceof DataLossError)
      throw new DataLossError(`The node would be replaced.\n${message}`, { cause: error });
    const loss = `The node would be replaced, and may hold the data of claims. They cannot be listed: ${message}`;
    refuseDataLoss({}, [loss], "Fix that, undo the edit, or set allowDataLoss on the cluster to let the data go.");
  }
}
