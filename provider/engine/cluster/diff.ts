// What a change means for a cluster that exists. Nothing is changed.
import { InputError } from "../base/errors.js";
import { fingerprint } from "../base/fingerprint.js";
import type { Operation } from "../base/operation.js";
import { UNKNOWN } from "../base/unknown.js";
import { factoryOf } from "../drivers/index.js";
import { nodeFilesOf } from "../node/node-files.js";
import { clusterSchema } from "../spec/cluster.js";
import { traitsOf, usesOwnMachines } from "../spec/drivers.js";
import { changedProperties } from "../spec/properties.js";
import { versionChangeProblem } from "../spec/version.js";
import { declaredCluster } from "./declared.js";
import { addonsOf } from "./inputs/addons.js";
import { howToReplace, partOf } from "./inputs/arguments.js";
import { refuseMovedApi } from "./node-names.js";
import type { CheckedCluster, ClusterState, Diff } from "./state.js";

/** It is stored, so the order stays. */
export async function contentHashOf(checked: CheckedCluster): Promise<string> {
  const { imageContents, mountsHash, authoritiesHash, components } = checked;
  return fingerprint([(await addonsOf(checked)) ?? UNKNOWN, imageContents, mountsHash, authoritiesHash, components]);
}

/** Only the state tells what runs: after a failed upgrade, the previous check has the version that was asked for. */
export function refuseDowngrade(state: ClusterState, { args, version }: CheckedCluster): void {
  const problem = version !== UNKNOWN && versionChangeProblem(state.version, version);
  const name = args.nodeImage && !args.kubernetesVersion ? "nodeImage" : "kubernetesVersion";
  if (problem) throw new InputError([`${name}: ${problem} ${howToReplace(name)}`]);
}

/** Only the state tells how the control plane was last reached. */
async function refuseMovedControlPlane(state: ClusterState, next: CheckedCluster, operation: Operation): Promise<void> {
  if (!usesOwnMachines(next.identity?.driver) || !partOf(next.args, "driver", "controlPlanes", "nodeDefaults")) return;
  const { driver, controlPlanes, nodeDefaults } = next.args;
  await refuseMovedApi(declaredCluster({ ...next, args: { driver, controlPlanes, nodeDefaults } }, state), operation);
}

/** Why a cluster that runs needs work, though its arguments are the same. */
async function outsideReasons(state: ClusterState, operation: Operation): Promise<string[]> {
  const { identity, knownMachines } = declaredCluster(state, state);
  if (state.nodeFiles !== nodeFilesOf(identity)) {
    return ["this release of the package has other scripts for the nodes. No pod restarts"];
  }
  if (!traitsOf(identity.driver).isRemote) return [];
  const hasMoved = await (await factoryOf(identity.driver)).hasUserMoved?.(identity, knownMachines, operation);
  return hasMoved ? ["this machine has a new address, which the firewall rules have to let in"] : [];
}

/** Throws an `InputError` for a change that is refused. `identities.diff` says which arguments need a new identity. */
export async function diff(state: ClusterState, next: CheckedCluster, operation: Operation): Promise<Diff> {
  if (state.identity.clusterId !== next.identity?.clusterId)
    return { replaces: ["identity"], edited: true, reasons: [] };
  refuseDowngrade(state, next);
  await refuseMovedControlPlane(state, next, operation);
  const hasNewArguments = changedProperties(clusterSchema, state.args, next.args).length > 0;
  const { problems = [] } = state;
  // A rebuilt image, or what a new release brings, waits until the cluster is started.
  if (hasNewArguments || partOf(next.args, "state")?.state !== "running")
    return { replaces: [], edited: hasNewArguments, reasons: problems };
  const reasons = problems.length > 0 ? problems : await outsideReasons(state, operation);
  return { replaces: [], edited: state.contentHash !== (await contentHashOf(next)), reasons };
}
