// The annotations that make an object a Helm hook.
import { fingerprint } from "../base/fingerprint.js";
import type { Addon } from "./addon.js";
import { keyOf, type Manifest, type Manifests } from "./manifest.js";

const EVENTS = ["pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete"] as const;
export type HookEvent = (typeof EVENTS)[number];

function wordsIn(object: Manifest, annotation: string): string[] {
  const words = object.metadata.annotations?.[annotation]?.split(",") ?? [];
  return words.map((word) => word.trim().toLowerCase()).filter((word) => word !== "");
}

export const isHook = (object: Manifest): boolean => object.metadata.annotations?.["helm.sh/hook"] !== undefined;

/** The events at which a hook runs. Test and rollback hooks have none. */
export const eventsOf = (hook: Manifest): HookEvent[] =>
  EVENTS.filter((event) => wordsIn(hook, "helm.sh/hook").includes(event));

/** A chart may give one name to two hooks that run at different times. */
export const hookKeyOf = (hook: Manifest): string => `${eventsOf(hook).join(",")} ${keyOf(hook)}`;

/** Hooks run once for each of these. An addon with no hooks has none. */
export const releaseOf = ({ owner, objects, hooks = {} }: Addon): string | undefined =>
  Object.keys(hooks).length > 0 ? fingerprint([owner.id, objects, hooks]) : undefined;

export const isDeletedOn = (hook: Manifest, policy: "hook-succeeded" | "hook-failed"): boolean =>
  wordsIn(hook, "helm.sh/hook-delete-policy").includes(policy);

export const isKept = (object: Manifest): boolean => wordsIn(object, "helm.sh/resource-policy").includes("keep");

/** Helm's order: by weight, then by name. What a Job or Pod needs goes before one of the same name. */
export function hooksAt(event: HookEvent, hooks: Manifests): Manifest[] {
  const weight = (hook: Manifest): number => Number(hook.metadata.annotations?.["helm.sh/hook-weight"]) || 0;
  const runs = (hook: Manifest): number => Number(["Job", "Pod"].includes(hook.kind));
  const byName = ({ metadata: a }: Manifest, { metadata: b }: Manifest): number =>
    Number(a.name > b.name) - Number(a.name < b.name);
  return Object.values(hooks)
    .filter((hook) => eventsOf(hook).includes(event))
    .sort((a, b) => weight(a) - weight(b) || byName(a, b) || runs(a) - runs(b));
}
