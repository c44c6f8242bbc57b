import { isDeepStrictEqual } from "node:util";
import { UNFINISHED_CHANGE } from "../../base/errors.js";
import { UNKNOWN } from "../../base/unknown.js";
import { changedProperties } from "../../spec/properties.js";
import { readInventory } from "../live/inventory.js";
import { BRIEFLY, unlessClusterFails } from "../live/session.js";
import type { AddonOperation } from "../program.js";
import { addonSchema } from "../spec.js";
import { type AddonState, linkedIdOf, type RenderedAddon } from "../state.js";
import { onItsCluster } from "../target.js";
import type { CheckOptions } from "./check.js";
import { refuseLossyReplacement } from "./destroy.js";

/** The arguments that matter though no object changes. */
const STORED = ["kubeconfig", "context", "createNamespace", "skipAwait", "timeoutSeconds"];

const INTERRUPTED = "the cluster has been changed by a run that Pulumi did not record";

export type AddonDiff =
  | { readonly action: "replace"; readonly movesCluster: boolean }
  /** `reasons` say why there is work, though nothing may be edited. */
  | { readonly action: "update" | "none"; readonly reasons: readonly string[] };

/** Whether a run has written to the cluster since the state was recorded. A killed one leaves no other trace. */
export async function wasInterrupted(
  desired: RenderedAddon,
  state: AddonState,
  operation: AddonOperation,
): Promise<boolean> {
  const recorded = state.owner.id === desired.owner.id ? state.run : undefined;
  const differs = await onItsCluster(
    desired,
    operation,
    async (session) => (await readInventory(session, desired.owner.id))?.run !== recorded,
    BRIEFLY,
  ).catch(unlessClusterFails);
  return differs ?? false;
}

function isEdited(desired: RenderedAddon, state: AddonState): boolean {
  const rendering = ({ objects, hooks, secretPaths }: RenderedAddon): unknown => [objects, hooks, secretPaths];
  const stored = [...STORED, ...(desired.args.createNamespace ? ["namespace"] : [])];
  return (
    (state.shared !== undefined && !isDeepStrictEqual(state.shared, desired.shared)) ||
    changedProperties(addonSchema, state.args, desired.args).some(({ name }) => stored.includes(name)) ||
    linkedIdOf(state) !== linkedIdOf(desired) ||
    !isDeepStrictEqual(rendering(state), rendering(desired))
  );
}

export async function diff(
  desired: RenderedAddon,
  state: AddonState,
  operation: AddonOperation,
  { replace }: CheckOptions = {},
): Promise<AddonDiff> {
  const losesCluster = Boolean(desired.cluster && state.cluster) && linkedIdOf(state) !== linkedIdOf(desired);
  const movesCluster = losesCluster || state.target !== desired.target || desired.args.kubeconfig === UNKNOWN;
  if (movesCluster || replace) {
    // An earlier rendering, whose cluster is being replaced. The cluster's own guard has had its say, with newer arguments.
    const isOutdated = desired.cluster === UNKNOWN && desired.target !== UNKNOWN;
    if (!isOutdated) await refuseLossyReplacement(desired, state, operation);
    return { action: "replace", movesCluster };
  }
  if (state.unfinished) return { action: "update", reasons: [UNFINISHED_CHANGE] };
  if (isEdited(desired, state)) return { action: "update", reasons: [] };
  if (await wasInterrupted(desired, state, operation)) return { action: "update", reasons: [INTERRUPTED] };
  return { action: "none", reasons: [] };
}
