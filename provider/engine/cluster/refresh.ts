import { clusterAddonDrift } from "../addons/cluster-set.js";
import type { Operation } from "../base/operation.js";
import { declaredCluster } from "./declared.js";
import { desiredCluster } from "./desired-state.js";
import { addonsOf } from "./inputs/addons.js";
import { problemsOf, withProblems } from "./inspect.js";
import { kubeconfigFileProblems } from "./kubeconfig/entries.js";
import { openDeclared, withAddonSession } from "./reconcile.js";
import type { ClusterState } from "./state.js";

/** The addons are compared only in a cluster whose nodes are as they should be. */
async function driftOf(state: ClusterState, operation: Operation): Promise<string[]> {
  const declared = declaredCluster(state, state);
  const { identity, spec } = declared;
  const cluster = await openDeclared(declared, operation);
  const desired = desiredCluster(spec, identity, state.established, operation.projectDirectory);
  const problems = await problemsOf(cluster, desired, spec.state, operation);
  if (problems.length > 0 || spec.state !== "running" || !spec.kubernetes) return problems;
  const addons = (await addonsOf(state)) ?? {};
  return withAddonSession(cluster, spec, operation, (session) => clusterAddonDrift(session, addons));
}

/** The state, with the drift that the next update has to repair as its `problems`. Nothing is changed. */
export const refresh = async (state: ClusterState, operation: Operation): Promise<ClusterState> =>
  withProblems(state, [...(await driftOf(state, operation)), ...kubeconfigFileProblems(state)], operation);
