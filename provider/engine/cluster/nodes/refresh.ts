import type { Operation } from "../../base/operation.js";
import { problemsOf, withProblems } from "../inspect.js";
import { desiredStateOf, knownMachinesOf } from "./desired.js";
import { openClusterOf } from "./open.js";
import type { NodeState } from "./state.js";

/** The state, with the drift that the next update has to repair as its `problems`. Nothing is changed. */
export async function refresh(state: NodeState, operation: Operation): Promise<NodeState> {
  const cluster = await openClusterOf(state, knownMachinesOf(state, state), operation);
  return withProblems(state, await problemsOf(cluster, desiredStateOf(state), "running", operation), operation);
}
