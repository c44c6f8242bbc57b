// Tells a replacement from a destroy, and finds today's `allowDataLoss`. `delete` is given neither, but one provider
// process serves a whole run, and Pulumi checks every resource that the program still has before it deletes any.

import { DataLossError } from "../../engine/base/data-loss.js";
import { InputError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown, UNKNOWN } from "../../engine/base/unknown.js";
import type { DeletionIntent } from "../../engine/cluster/data-guard.js";
import type { Identity } from "../../engine/spec/identity.js";
import { argumentsIn, type Props } from "../provider.js";
import { identityIn, partOf } from "./environment.js";

/** What this run has learnt of a cluster that stays in the program. */
interface Declared extends DeletionIntent {
  /** Values that a preview does not know may yet spare it, or allow the loss. */
  readonly isUncertain?: boolean;
}

/** Resources' new inputs, by their URNs. */
const checked = new Map<unknown, Props>();
const declared = new Map<string, Declared>();
/** The clusters that need no further look before their `delete`. */
const judged = new Set<string>();

const allowsLoss = (inputs: Props): boolean => partOf(inputs, "allowDataLoss")?.allowDataLoss ?? false;

const declaredIn = (inputs: Props): Declared => ({
  allowDataLoss: allowsLoss(inputs),
  isUncertain: inputs.allowDataLoss === UNKNOWN,
});

/** Without a `check`, a `diff` is that of a refresh, or of a resource that depends on one that is about to go. */
export const wasChecked = ({ __urn }: Props): boolean => checked.has(__urn);

export function noteCheck(news: Props): void {
  checked.set(news.__urn, news);
}

/** A cluster that is new in this run has no data. */
export function noteNew({ clusterId }: Identity): void {
  judged.add(clusterId);
}

/** Whether each of the arguments at `paths` is unknown only for now. */
export function mayBeSpared(news: Props, paths: readonly string[]): boolean {
  const args = argumentsIn(news);
  return wasChecked(news) && paths.every((path) => containsUnknown(args[path.split(/[.[]/)[0] ?? ""] ?? args));
}

/** Nothing for a cluster that is not in this run's program. */
export const declaredCluster = ({ clusterId }: Identity): Declared | undefined => declared.get(clusterId);

/** `up` decides again with known values, before it deletes. So a preview that is in doubt only warns. */
export async function warningIf(isUncertain: boolean, operation: Operation, guard: Promise<void>): Promise<void> {
  await guard.catch((error: unknown) => {
    if (!isUncertain || !(error instanceof DataLossError)) throw error;
    operation.warn(`If this comes to a replacement, \`up\` will refuse it:\n${error.message}`);
  });
}

async function guard(identity: Identity, ending: Declared, operation: Operation): Promise<void> {
  const { guardCluster } = await import("../../engine/cluster/data-guard.js");
  await warningIf(ending.isUncertain ?? false, operation, guardCluster(identity, ending, operation));
}

/** For `ClusterIdentity`'s `diff`. It cannot know whether the cluster was ever finished: those that depend on it do. */
export async function guardNewIdentity(
  state: Props,
  news: Props,
  replaces: readonly string[],
  operation: Operation,
): Promise<void> {
  if (replaces.length === 0 || !(wasChecked(news) || containsUnknown(news))) return;
  const identity = state.__identity as Identity;
  const replacedFor = [...new Set(replaces)].filter((key) => key !== "lost");
  const isLost = replaces.includes("lost");
  const isUncertain = !isLost && mayBeSpared(news, replacedFor);
  const ending = { ...declaredIn(news), ...(isUncertain && { isUncertain }), replacedFor };
  declared.set(identity.clusterId, { ...ending, ...(isLost && { established: false }) });
  if (!ending.isUncertain) await guard(identity, ending, operation);
}

/** `--replace` skips the `diff` of its target, so all that is known of a `ClusterIdentity` may be its `check`. */
function declaredByUrn(urn: unknown): Declared | undefined {
  const inputs = checked.get(String(urn).replace(":LocalCluster::", ":ClusterIdentity::"));
  return inputs && declaredIn(inputs);
}

/** For the `diff` of a cluster, or of its node, when the cluster is replaced. Pulumi has deleted nothing yet. */
export async function guardReplacement(
  identity: Identity,
  news: Props,
  established: boolean,
  operation: Operation,
): Promise<void> {
  if (judged.has(identity.clusterId)) return;
  const ending = declaredCluster(identity) ?? declaredByUrn(news.__urn) ?? { allowDataLoss: allowsLoss(news) };
  declared.set(identity.clusterId, ending);
  await guard(identity, { established, ...ending }, operation);
  judged.add(identity.clusterId);
}

/**
 * For `LocalCluster`'s `check`. With no old inputs and a known identity, this is `--replace`, or a creation that is
 * tried again. The latter has no claims unless it restores some, and has not come to be stopped.
 */
export async function checkCluster(olds: Props, news: Props, operation: Operation): Promise<void> {
  const identity = identityIn(news);
  if (!identity) return;
  declared.set(identity.clusterId, declaredIn(news));
  if (Object.keys(olds).length > 0 || news.restoreFrom || judged.has(identity.clusterId)) return;
  const established = await isPoweredDown(identity, news, operation).catch(() => false);
  await guard(identity, { ...declaredIn(news), established }, operation).catch((error: unknown) => {
    throw error instanceof DataLossError ? new InputError([error.message]) : error;
  });
}

async function isPoweredDown(identity: Identity, news: Props, operation: Operation): Promise<boolean> {
  const spec = partOf(news, "state", "kubernetes", "driver", "controlPlanes", "nodeDefaults");
  if (!spec?.kubernetes || spec.state === "running") return false;
  const [{ openCluster }, { listedMachines }] = await Promise.all([
    import("../../engine/cluster/cluster.js"),
    import("../../engine/cluster/desired-state.js"),
  ]);
  const knownMachines = {
    desired: [],
    others: listedMachines(spec, identity.name),
    hostKeys: { ...identity.machines?.hostKeys },
  };
  const { driver } = await openCluster(identity, String(news.__exactVersion), spec, operation, knownMachines);
  const hosts = await driver.hosts();
  return hosts.length > 0 && hosts.every(({ power }) => power === spec.state);
}

/** For the `delete` of a cluster or of its identity. */
export function deletionIntentOf(state: Props, established: boolean): DeletionIntent {
  const ending = declaredCluster(state.__identity as Identity) ?? declaredByUrn(state.__urn);
  return ending ? { established, ...ending } : { destroying: true };
}
