import type { Operation } from "../../base/operation.js";
import type { KnownMachines } from "../../spec/machine.js";
import { type Cluster, openCluster } from "../cluster.js";
import { requireIdentity } from "../declared.js";
import type { DesiredState } from "../desired-state.js";
import { clusterSpecOf, desiredStateOf, knownMachinesOf } from "./desired.js";
import type { NodeInputs, NodeState } from "./state.js";

export function openClusterOf(inputs: NodeInputs, known: KnownMachines, operation: Operation): Promise<Cluster> {
  const { cluster } = inputs;
  return openCluster(requireIdentity(cluster), cluster.version, clusterSpecOf(inputs), operation, known);
}

/** The node's cluster, and the desired state in which the node is gone. */
export async function openForRemoval(
  inputs: NodeInputs,
  state: NodeState | undefined,
  operation: Operation,
): Promise<{ cluster: Cluster; desired: DesiredState }> {
  const { desired, others, hostKeys } = knownMachinesOf(inputs, state);
  const cluster = await openClusterOf(inputs, { desired: [], others: [...desired, ...others], hostKeys }, operation);
  return { cluster, desired: { ...desiredStateOf(inputs), nodes: [] } };
}
