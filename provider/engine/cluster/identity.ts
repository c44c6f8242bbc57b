// Whether a cluster can be made from its arguments, and when it needs a new identity. Nothing is changed.

import { InputError, messageOf } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { containsUnknown } from "../base/unknown.js";
import type { ClusterLocation } from "../drivers/factory.js";
import { factoryOf } from "../drivers/index.js";
import { componentsOf } from "../node/kubeadm/components.js";
import { orDefault } from "../sources/desired-version.js";
import { type ClusterSpec, clusterSchema, mountsIn } from "../spec/cluster.js";
import { clusterProblems } from "../spec/cluster-problems.js";
import { askedDriver, hasNodes, traitsOf } from "../spec/drivers.js";
import type { Identity } from "../spec/identity.js";
import { identityChanges } from "../spec/identity-changes.js";
import { nodelessProblems } from "../spec/nodeless-problems.js";
import { resolveSources } from "../spec/sources.js";
import { readAuthority } from "../spec/user-files.js";
import { validate } from "../spec/validate.js";
import { clusterName } from "./declared.js";
import { addonsOf } from "./inputs/addons.js";
import { checkAuthorities, checkMounts, checkPorts } from "./inputs/environment.js";
import { exactVersion } from "./inputs/version.js";
import type { Arguments } from "./state.js";

const LOCAL_WARNING =
  'driver: "local" makes this machine itself a node. It gains packages, services and firewall rules, ' +
  "and a pod can take it over. Use it only on a machine that you could reinstall.";

export interface IdentityInputs {
  readonly args: Arguments;
  /** Any text. The cluster's name is made from it when the arguments give none. */
  readonly defaultName: string;
  /** Exact, or `UNKNOWN`. */
  readonly version: string;
}

export interface CheckOptions {
  /** The arguments of the cluster, if it exists. */
  readonly previous?: Arguments;
  /** The cluster that this one replaces still holds its ports. */
  readonly isReplacement?: boolean;
}

/** What is read only once. An authority that has expired since must not stand in the way of every preview. */
async function checkNewCluster(spec: ClusterSpec, version: string, operation: Operation): Promise<void> {
  const { certificateAuthority } = spec.security;
  if (certificateAuthority) readAuthority(certificateAuthority, operation.projectDirectory);
  if (spec.restoreFrom) {
    const { checkSnapshot } = await import("./snapshots/restore-from.js");
    await checkSnapshot(spec.restoreFrom, spec, version, operation);
  }
  if (traitsOf(spec.driver).isThisMachine) operation.warn(LOCAL_WARNING);
}

/** Checks all of a cluster's arguments, so that a bad one stops a run before anything is reserved or replaced. */
export async function check(
  inputs: IdentityInputs,
  operation: Operation,
  { previous, isReplacement }: CheckOptions = {},
): Promise<void> {
  const { args } = inputs;
  const spec = validate(clusterSchema, args);
  if (!spec || containsUnknown(args)) return;
  const name = clusterName(spec, inputs.defaultName);
  const version = orDefault(await exactVersion(inputs.version, args, operation));
  const { driver } = spec;
  const refused = driver && !hasNodes(driver) ? nodelessProblems(args, spec, driver) : [];
  const problems = refused.length > 0 ? refused : clusterProblems(spec, name, version);
  if (problems.length > 0) throw new InputError(problems);
  await addonsOf({ args, version });
  const { programs } = await resolveSources(spec.sources, operation);
  if (!hasNodes(driver)) await (await import("../control-plane/programs.js")).checkPrograms(programs, version);
  componentsOf(spec, operation.projectDirectory);
  if (!previous) await checkNewCluster(spec, version, operation);
  checkAuthorities(args, operation);
  await checkMounts(mountsIn(spec), inputs, operation);
  // The old cluster is deleted before the new one is reserved.
  if (isReplacement) await (await factoryOf(askedDriver(spec))).checkRequirements?.({ driver }, operation);
  else await checkPorts(previous ?? {}, args, name, operation);
  if (!spec.kubeconfigFile) return;
  const { kubeconfigPath, readKubeconfig } = await import("./kubeconfig/file.js");
  readKubeconfig(kubeconfigPath(spec.kubeconfigFile.path, operation));
}

export interface IdentityState {
  readonly identity: Identity;
  /** The last refresh found none of its nodes. */
  readonly isLost?: boolean;
}

export const isLost = async (identity: ClusterLocation, operation: Operation): Promise<boolean> =>
  (await factoryOf(identity.driver)).isLost(identity, operation);

export const refresh = async ({ identity }: IdentityState, operation: Operation): Promise<IdentityState> => ({
  identity,
  isLost: await isLost(identity, operation),
});

/** The refresh that found no node may have asked another engine. */
function isStillLost(identity: Identity, operation: Operation): Promise<boolean> {
  return isLost(identity, operation).catch((error: unknown) => {
    operation.warn(`Not replaced, though the last refresh found no node: ${messageOf(error)}`);
    return false;
  });
}

/** Why the cluster has to be replaced by an empty one: the arguments that ask for another identity, and `lost`. */
export async function diff(state: IdentityState, args: Arguments, operation: Operation): Promise<string[]> {
  const changes = identityChanges(state.identity, args, operation.projectDirectory);
  return [
    ...changes.filter(({ change }) => change === "replaces").map(({ path }) => String(path[0])),
    ...(state.isLost && (await isStillLost(state.identity, operation)) ? ["lost"] : []),
  ];
}
