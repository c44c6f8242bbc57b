import { DataLossError } from "../../base/data-loss.js";
import type { Operation } from "../../base/operation.js";
import { converge } from "../converge.js";
import { ClusterDownError } from "../planning/start.js";
import { openForRemoval } from "./open.js";
import type { NodeState } from "./state.js";

export interface NodeDestroyOptions {
  /** The cluster's argument as it is now. Without it, the one that the cluster has recorded counts. */
  readonly allowDataLoss?: boolean;
  /** A host that cannot go safely is left to the cluster's own deletion, with a warning in place of an error. */
  readonly mayLeaveHost?: boolean;
}

/** Drains the node, and removes its host. */
export async function destroy(state: NodeState, options: NodeDestroyOptions, operation: Operation): Promise<void> {
  try {
    const { cluster, desired } = await openForRemoval(state, state, operation);
    await converge(cluster, desired, operation, { nodesMayLoseData: options.allowDataLoss });
  } catch (error) {
    if (!options.mayLeaveHost || !(error instanceof DataLossError || error instanceof ClusterDownError)) throw error;
    operation.warn("Its host may hold data, so it stays until the cluster is deleted.");
  }
}
