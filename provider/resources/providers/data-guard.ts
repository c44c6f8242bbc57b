// Tells a cluster's replacement from its destroy, and finds today's `allowDataLoss`. Pulumi gives `delete` neither, so
// both come from what this run has checked. The engine decides whether data would be lost.
import {
  type CheckedCluster,
  clusterArgs,
  clusters,
  containsUnknown,
  DataLossError,
  type DeletionIntent,
  type Identity,
  InputError,
  identities,
  type Operation,
  UNKNOWN,
} from "../../engine/index.js";
import { argumentsIn, type Props } from "../provider.js";
import { withType } from "../urn.js";
import { checkOf, wasChecked } from "./checked.js";

/** What this run has learnt of a cluster that stays in the program. */
export interface ClusterIntent extends DeletionIntent {
  /** Values that a preview does not know may yet avoid its replacement, or allow the loss. */
  readonly isUncertain?: boolean;
}

/** By the cluster's id. */
const intents = new Map<string, ClusterIntent>();
/** The clusters that need no further look before their `delete`. */
const guarded = new Set<string>();

const intentIn = async (args: Props): Promise<ClusterIntent> => ({
  allowDataLoss: (await clusterArgs.parse(args, "allowDataLoss"))?.allowDataLoss ?? false,
  isUncertain: args.allowDataLoss === UNKNOWN,
});

/** `--replace` skips the `diff` of its target, so all that is known of a `ClusterIdentity` may be its `check`. */
async function intentByUrn({ __urn }: Props): Promise<ClusterIntent | undefined> {
  const check = checkOf(withType(String(__urn), "LocalCluster", "ClusterIdentity"));
  return check && intentIn(check.inputs);
}

/** Nothing for a cluster that is not in this run's program. */
export const intentFor = ({ clusterId }: Identity): ClusterIntent | undefined => intents.get(clusterId);

/** A cluster that is new in this run has no data. */
export function recordNewCluster({ clusterId }: Identity): void {
  guarded.add(clusterId);
}

/** Whether each of the arguments at `paths` is unknown only for now. */
export function mayAvoidReplacement(news: Props, paths: readonly string[]): boolean {
  const args = argumentsIn(news);
  return wasChecked(news) && paths.every((path) => containsUnknown(args[path.split(/[.[]/)[0] ?? ""] ?? args));
}

/** `up` decides again with known values, before it deletes. So a preview that is in doubt only warns. */
export async function warningIf(
  isUncertain: boolean | undefined,
  operation: Operation,
  guard: Promise<void>,
): Promise<void> {
  await guard.catch((error: unknown) => {
    if (!isUncertain || !(error instanceof DataLossError)) throw error;
    operation.warn(`If this comes to a replacement, \`up\` will refuse it:\n${error.message}`);
  });
}

const guard = (identity: Identity, intent: ClusterIntent, operation: Operation): Promise<void> =>
  warningIf(intent.isUncertain, operation, identities.guardDeletion(identity, intent, operation));

/** For `ClusterIdentity`'s `diff`. It cannot know whether the cluster was ever finished: those that depend on it do. */
export async function guardNewIdentity(
  identity: Identity,
  news: Props,
  replaces: readonly string[],
  operation: Operation,
): Promise<void> {
  if (replaces.length === 0 || !(wasChecked(news) || containsUnknown(news))) return;
  const replacedFor = [...new Set(replaces)].filter((key) => key !== "lost");
  const isLost = replaces.includes("lost");
  const isUncertain = !isLost && mayAvoidReplacement(news, replacedFor);
  const intent = { ...(await intentIn(news)), ...(isUncertain && { isUncertain }), replacedFor };
  intents.set(identity.clusterId, { ...intent, ...(isLost && { established: false }) });
  if (!intent.isUncertain) await guard(identity, intent, operation);
}

/** For the `diff` of a cluster, or of its node, when the cluster is replaced. Pulumi has deleted nothing yet. */
export async function guardReplacement(
  identity: Identity,
  news: Props,
  established: boolean,
  operation: Operation,
): Promise<void> {
  if (guarded.has(identity.clusterId)) return;
  const fallback = (await intentByUrn(news)) ?? { ...(await intentIn(news)), isUncertain: false };
  const intent = intentFor(identity) ?? fallback;
  intents.set(identity.clusterId, intent);
  await guard(identity, { established, ...intent }, operation);
  guarded.add(identity.clusterId);
}

/**
 * For `LocalCluster`'s `check`. With no old inputs and a known identity, this is `--replace`, or a creation that is
 * tried again. The latter has no claims unless it restores some, and has not come to be stopped.
 */
export async function guardCheckedCluster(
  inputs: CheckedCluster,
  hasOldInputs: boolean,
  operation: Operation,
): Promise<void> {
  const { identity, args } = inputs;
  if (!identity) return;
  const intent = await intentIn(args);
  intents.set(identity.clusterId, intent);
  if (hasOldInputs || args.restoreFrom || guarded.has(identity.clusterId)) return;
  const guarding = clusters.guardDeletion(inputs, intent, operation);
  await warningIf(intent.isUncertain, operation, guarding).catch((error: unknown) => {
    throw error instanceof DataLossError ? new InputError([error.message]) : error;
  });
}

/** For the `delete` of a cluster or of its identity. */
export const deletionIntentOf = async (identity: Identity, stored: Props): Promise<DeletionIntent> =>
  intentFor(identity) ?? (await intentByUrn(stored)) ?? { destroying: true };
