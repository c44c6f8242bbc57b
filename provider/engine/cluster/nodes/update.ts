// Joins, changes or removes a node.
import { DataLossError } from "../../base/data-loss.js";
import type { Operation } from "../../base/operation.js";
import { keyOf } from "../../spec/machine.js";
import { converge } from "../converge.js";
import type { DesiredNode } from "../desired-state.js";
import { ClusterDownError } from "../planning/start.js";
import type { CheckedNode, NodeState } from "../state.js";
import { unfinishedChange } from "../state.js";
import { clusterSpecOf, desiredStateOf, knownMachinesOf } from "./desired.js";
import { openClusterOf, openForRemoval } from "./inspect.js";

/** Throws a `PartialApplyError` when a failure has left the node's host behind. */
export async function update(
  before: NodeState | undefined,
  next: CheckedNode,
  operation: Operation,
): Promise<NodeState> {
  const [knownMachines, desired] = [knownMachinesOf(next, before), desiredStateOf(next)];
  const cluster = await openClusterOf(next, knownMachines, operation);
  const { name, role } = desired.nodes[0] as DesiredNode;
  const state = { ...next, name, role, hostKeys: knownMachines.hostKeys };
  try {
    const { deleteOnFailure } = clusterSpecOf(next);
    const [host] = await converge(cluster, desired, operation, { deleteOnFailure });
    return { ...state, address: host?.addresses[0] };
  } catch (error) {
    // The first failure is the one to report, whatever keeps the hosts from being listed.
    const hosts = await cluster.driver.hosts().catch(() => []);
    const host = hosts.find(({ owner, power }) => owner === desired.owner && power !== "unreachable");
    // The state keeps the old way to the machine until the new one has led there.
    const isReached = !host?.machine || knownMachines.desired.some((machine) => keyOf(machine) === host.machine);
    if (!host || !isReached) throw error;
    throw unfinishedChange<NodeState>({ ...state, address: host.addresses[0] }, error);
  }
}

export const create = (checked: CheckedNode, operation: Operation): Promise<NodeState> =>
  update(undefined, checked, operation);

export interface NodeDestroyOptions {
  /** The cluster's argument as it is now. Without it, the one that the cluster has recorded counts. */
  readonly allowDataLoss?: boolean;
  /** A host that cannot go safely is left to the cluster's own deletion, with a warning in place of an error. */
  readonly mayLeaveHost?: boolean;
}

/** Drains the node, and removes its host. */
export async function destroy(state: NodeState, options: NodeDestroyOptions, operation: Operation): Promise<void> {
  try {
    const { cluster, desired } = await openForRemoval(state, operation);
    await converge(cluster, desired, operation, { nodesMayLoseData: options.allowDataLoss });
  } catch (error) {
    if (!options.mayLeaveHost || !(error instanceof DataLossError || error instanceof ClusterDownError)) throw error;
    operation.warn("Its host may hold data, so it stays until the cluster is deleted.");
  }
}
