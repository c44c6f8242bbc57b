// Joins or changes a node, and returns its new state.
import type { Operation } from "../../base/operation.js";
import { keyOf } from "../../spec/machine.js";
import { converge } from "../converge.js";
import type { DesiredNode } from "../desired-state.js";
import { unfinishedChange } from "../state.js";
import { clusterSpecOf, desiredStateOf, knownMachinesOf } from "./desired.js";
import { openClusterOf } from "./open.js";
import type { CheckedNode, NodeState } from "./state.js";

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
