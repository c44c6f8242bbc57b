// Checks a cluster's arguments against its identity and the user's machine. Nothing is changed.
import { InputError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { containsUnknown } from "../base/unknown.js";
import { type ClusterSpec, clusterSchema, mountsIn } from "../spec/cluster.js";
import { askedDriver, type DriverName } from "../spec/drivers.js";
import type { Identity } from "../spec/identity.js";
import { identityChanges } from "../spec/identity-changes.js";
import { newerVersionWarning } from "../spec/supported-versions.js";
import { validate } from "../spec/validate.js";
import { type AddonsOutline, addonsOf, outlineAddons } from "./inputs/addons.js";
import { howToReplace, partOf } from "./inputs/arguments.js";
import { checkComponents } from "./inputs/components.js";
import { configurationProblems } from "./inputs/configuration.js";
import { checkAuthorities, checkMounts, imageContents } from "./inputs/environment.js";
import { exactVersion } from "./inputs/version.js";
import { hasFixedControlPlane } from "./node-names.js";
import type { Arguments, CheckedCluster, ClusterInputs } from "./state.js";

export interface ClusterPreview extends CheckedCluster {
  /** The one that the arguments ask for, if they do. */
  readonly driver?: DriverName;
  /** Absent while they are unknown. */
  readonly addons?: AddonsOutline;
}

function refusedEdits(identity: Identity, args: Arguments, { projectDirectory }: Operation): string[] {
  return identityChanges(identity, args, projectDirectory)
    .filter(({ change, isKnown }) => change === "refused" && isKnown)
    .map(({ name }) => `${name}: cannot change once the cluster exists. ${howToReplace(name)}`);
}

function movedEndpoint(identity: Identity, args: Arguments): string[] {
  const asked = partOf(args, "controlPlanes")?.controlPlanes[0]?.address;
  const actual = hasFixedControlPlane(identity) ? identity.machines?.internalApi.host : undefined;
  return asked && actual && asked !== actual
    ? [`controlPlanes: the API's address is ${actual}, and cannot move. ${howToReplace("controlPlanes")}`]
    : [];
}

function warnOfEvenCount({ controlPlanes: { length } }: ClusterSpec, before: unknown, operation: Operation): void {
  if (length % 2 === 1 || length === clusterSchema.safeParse(before).data?.controlPlanes.length) return;
  operation.warn(`controlPlanes: ${length} tolerate no more failures than ${length - 1}. An odd number is better.`);
}

/** Throws an `InputError` for what is wrong. `previous` is the last check that was applied, or the state. */
export async function check(
  given: ClusterInputs,
  operation: Operation,
  previous?: CheckedCluster,
): Promise<ClusterPreview> {
  const { args, identity } = given;
  const spec = validate(clusterSchema, args);
  const inputs = { args, identity, version: await exactVersion(given.version, args, operation) };
  const problems = identity ? [...refusedEdits(identity, args, operation), ...movedEndpoint(identity, args)] : [];
  if (containsUnknown(args)) problems.push(...configurationProblems(inputs));
  if (problems.length > 0) throw new InputError(problems);
  if (spec) warnOfEvenCount(spec, previous?.args, operation);
  const warning = inputs.version !== previous?.version && newerVersionWarning(inputs.version);
  if (warning) operation.warn(warning);

  const isSameCluster = previous?.identity?.clusterId === identity?.clusterId;
  const nodes = partOf(args, "driver", "nodeDefaults", "controlPlanes", "workers");
  const components = await checkComponents(inputs, isSameCluster ? previous : undefined, operation);
  const objects = await addonsOf(inputs);
  return {
    ...inputs,
    ...components,
    driver: nodes && askedDriver(nodes),
    addons: objects && (await outlineAddons(objects, inputs.version)),
    imageContents: await imageContents(inputs, previous?.imageContents, operation),
    authoritiesHash: checkAuthorities(args, operation),
    mountsHash: nodes && (await checkMounts(mountsIn(nodes), inputs, operation)),
  };
}
