// Creates or changes a cluster, and returns its new state.
import { InputError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { nodeFilesOf } from "../node/node-files.js";
import { clusterSchema } from "../spec/cluster.js";
import { usesOwnMachines } from "../spec/drivers.js";
import { identityChanges } from "../spec/identity-changes.js";
import type { HostKeyPins } from "../spec/machine.js";
import { changedProperties } from "../spec/properties.js";
import { parse } from "../spec/validate.js";
import { backendOf } from "./backends/index.js";
import { type DeclaredCluster, declaredCluster } from "./declared.js";
import { contentHashOf, refuseDowngrade } from "./diff.js";
import { addonsOf } from "./inputs/addons.js";
import { updateKubeconfigFile } from "./kubeconfig/entries.js";
import { keepingNames, namesIn, refuseMovedApi } from "./node-names.js";
import { type CheckedCluster, type ClusterState, type NodeInfo, unfinishedChange } from "./state.js";

/** Asks the machines that are reached in a new way which nodes they are. */
async function recognised(cluster: DeclaredCluster, operation: Operation): Promise<DeclaredCluster> {
  await refuseMovedApi(cluster, operation);
  return keepingNames(cluster, operation);
}

/** An update would ignore such an edit, and then record it as done. */
function refuseNewIdentity({ identity }: ClusterState, next: CheckedCluster, { projectDirectory }: Operation): void {
  const names = identityChanges(identity, next.args, projectDirectory).map(({ name }) => name);
  if (next.identity?.clusterId !== identity.clusterId) names.push("identity");
  const advice = "Undo the edit, or replace the cluster with a new, empty one.";
  if (names.length > 0) throw new InputError(names.map((name) => `${name}: cannot change in an update. ${advice}`));
}

const hostKeysOf = ({ identity, knownMachines }: DeclaredCluster): HostKeyPins | undefined =>
  usesOwnMachines(identity.driver) ? knownMachines.hostKeys : undefined;

const hasProblems = ({ problems = [] }: ClusterState): boolean => problems.length > 0;

/** Whether the cluster can stay stopped or paused through an update. */
function staysDown(state: ClusterState, next: CheckedCluster, power: "stopped" | "paused"): boolean {
  const needsApi = changedProperties(clusterSchema, state.args, next.args).some(
    ({ name, change }) => ["in place", "rolling"].includes(change) && !["state", "kubeconfigFile"].includes(name),
  );
  if (needsApi || state.unfinished) return false;
  // Only what runs can be paused.
  const mayRun = parse(clusterSchema, state.args).state !== "stopped" && !hasProblems(state);
  return power === "stopped" || mayRun;
}

async function stateAfter(
  before: ClusterState | undefined,
  checked: CheckedCluster,
  cluster: DeclaredCluster,
  nodes: readonly NodeInfo[],
  operation: Operation,
): Promise<ClusterState> {
  const { identity, spec } = cluster;
  const { args, version, imageContents, mountsHash, authoritiesHash, components, etcdOf } = checked;
  return {
    ...{ args, identity, version, imageContents, mountsHash, authoritiesHash, components, etcdOf, nodes },
    contentHash: await contentHashOf(checked),
    established: spec.kubernetes || before?.established === true,
    hostKeys: hostKeysOf(cluster),
    nodeNames: usesOwnMachines(identity.driver) ? namesIn(spec) : undefined,
    nodeFiles: spec.state === "running" ? nodeFilesOf(identity) : before?.nodeFiles,
    kubeconfigPath: await updateKubeconfigFile(identity, spec.kubeconfigFile, before, operation),
  };
}

/** A failure leaves no state. By the identity, the next try adopts what was made, and `identities.destroy` removes it. */
export async function create(checked: CheckedCluster, operation: Operation): Promise<ClusterState> {
  const cluster = await recognised(declaredCluster(checked), operation);
  const addons = { desired: (await addonsOf(checked)) ?? {} };
  const nodes = await (await backendOf(cluster.identity.driver)).reconcile(cluster, addons, false, operation);
  return stateAfter(undefined, checked, cluster, nodes, operation);
}

/** Throws a `PartialApplyError` when it may have changed something. */
export async function update(state: ClusterState, next: CheckedCluster, operation: Operation): Promise<ClusterState> {
  refuseNewIdentity(state, next, operation);
  refuseDowngrade(state, next);
  const cluster = await recognised(declaredCluster(next, state), operation);
  const desired = (await addonsOf(next)) ?? {};
  const power = cluster.spec.state;
  const backend = await backendOf(cluster.identity.driver);
  try {
    if (power !== "running" && staysDown(state, next, power)) {
      await backend.setPower(cluster, power, operation);
      return await stateAfter(state, next, cluster, state.nodes, operation);
    }
    // After a refresh that found a problem, the addons are not taken to be as they were, and all drift is repaired.
    const previous = hasProblems(state) ? undefined : await addonsOf(state);
    const nodes = await backend.reconcile(cluster, { desired, previous }, state.established, operation);
    return await stateAfter(state, next, cluster, nodes, operation);
  } catch (error) {
    throw unfinishedChange({ ...state, hostKeys: hostKeysOf(cluster) }, error);
  }
}
