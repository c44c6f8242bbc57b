import type { Operation } from "../base/operation.js";
import type { DeletionIntent } from "./data-guard.js";
import { declaredCluster } from "./declared.js";
import { removeFromKubeconfigFile } from "./kubeconfig/entries.js";
import { removeHosts } from "./lifecycle.js";
import type { ClusterState } from "./state.js";

/** Removes all hosts, those of `nodes` too. The name, the subnets and the port stay reserved with the identity. */
export async function destroy(state: ClusterState, intent: DeletionIntent, operation: Operation): Promise<void> {
  const { identity, knownMachines, spec } = declaredCluster(state, state);
  const guarded = { established: state.established, ...intent };
  await removeHosts(identity, { ...knownMachines, desired: [] }, spec.timeoutSeconds, guarded, operation);
  await removeFromKubeconfigFile(state, operation);
}
