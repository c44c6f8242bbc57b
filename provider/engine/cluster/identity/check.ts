// Checks all of a cluster's arguments, so that a bad one stops a run before anything is reserved or replaced.
import { InputError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { containsUnknown } from "../../base/unknown.js";
import { componentsOf } from "../../node/kubeadm/components.js";
import { exactVersion, orDefault } from "../../sources/desired-version.js";
import { type ClusterSpec, clusterSchema, mountsIn } from "../../spec/cluster.js";
import { clusterProblems } from "../../spec/cluster-problems.js";
import { traitsOf } from "../../spec/drivers.js";
import { labelFrom } from "../../spec/names.js";
import { resolveSources } from "../../spec/sources.js";
import { readAuthority } from "../../spec/user-files.js";
import { validate } from "../../spec/validate.js";
import { addonsOf } from "../inputs/addons.js";
import { checkAuthorities, checkMounts, checkPorts } from "../inputs/environment.js";
import type { Arguments } from "../state.js";

/** Leaves room for nodes' own names. */
const DEFAULT_NAME_LENGTH = 32;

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

export const clusterName = ({ name }: ClusterSpec, defaultName: string): string =>
  name ?? labelFrom(defaultName, DEFAULT_NAME_LENGTH);

/** What is read only once. An authority that has expired since must not stand in the way of every preview. */
async function checkNewCluster(spec: ClusterSpec, version: string, operation: Operation): Promise<void> {
  const { certificateAuthority } = spec.security;
  if (certificateAuthority) readAuthority(certificateAuthority, operation.projectDirectory);
  if (spec.restoreFrom) {
    const { checkSnapshot } = await import("../snapshots/restore-from.js");
    await checkSnapshot(spec.restoreFrom, spec, version, operation);
  }
  if (traitsOf(spec.driver).isThisMachine) operation.warn(LOCAL_WARNING);
}

/** Throws an `InputError` for what is wrong. */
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
  const problems = clusterProblems(spec, name, version);
  if (problems.length > 0) throw new InputError(problems);
  await addonsOf({ args, version });
  await resolveSources(spec.sources, operation);
  componentsOf(spec, operation.projectDirectory);
  if (!previous) await checkNewCluster(spec, version, operation);
  checkAuthorities(args, operation);
  await checkMounts(mountsIn(spec), inputs, operation);
  if (!isReplacement) await checkPorts(previous ?? {}, args, name, operation);
  if (!spec.kubeconfigFile) return;
  const { kubeconfigPath, readKubeconfig } = await import("../kubeconfig/file.js");
  readKubeconfig(kubeconfigPath(spec.kubeconfigFile.path, operation));
}
