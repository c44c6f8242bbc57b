// Pulumi's `delete` does not say whether a resource is being destroyed or replaced. And `replaceOnChanges` has to
// work for the arguments that the state has objects in place of.
import { addons, fromGzipBase64, toGzipBase64 } from "../../engine/index.js";
import type { Props } from "../provider.js";
import { markReplacement, replacedFor } from "../replace-on-changes.js";
import { type AddonGiven, type AddonInputs, readInputs, writeInputs } from "../state/addon.js";

/**
 * The addons that this run is to make anew, by their URNs and owner ids. To have been checked does not tell: an alias
 * changes the URN, and the dependents of a replaced cluster are replaced with no `check`.
 */
const successors = new Map<string, addons.Successor>();

const namesOf = ({ urn, owner }: AddonInputs): string[] => [urn, owner.id].flatMap((name) => name || []);

/** A replacement is checked with no old inputs, or found by `diff`, before the old resource is deleted. */
export function recordSuccessor(replaced: AddonInputs, { allowDataLoss }: addons.Successor): void {
  for (const name of namesOf(replaced)) successors.set(name, { allowDataLoss });
}

export function forgetSuccessor(addon: AddonInputs): void {
  for (const name of namesOf(addon)) successors.delete(name);
}

export const successorOf = (addon: AddonInputs): addons.Successor | undefined =>
  namesOf(addon)
    .map((name) => successors.get(name))
    .find(Boolean);

const argumentOf = (path: string): string => path.split(/[.[]/)[0] ?? "";

const WORTH_COMPRESSING = 10_000;

const packed = (json: string): string => (json.length < WORTH_COMPRESSING ? json : toGzipBase64(json));
const unpacked = (text: string): string => (text.startsWith("{") ? text : fromGzipBase64(text));

/** Adds to the rendered `inputs` those of the given arguments that the option names, and whether they differ. */
export function watchingArguments(olds: Props, given: AddonGiven, inputs: Props): Props {
  const paths = given.replaceOnChanges ?? [];
  const named = addons.RENDERED_AWAY.filter((name) => paths.map(argumentOf).includes(name));
  const watched = Object.fromEntries(named.map((name) => [name, Reflect.get(given.request.args, name) ?? null]));
  const before = JSON.parse(unpacked(readInputs(olds).watched ?? "{}")) as Props;
  // In the run that adds the option, only the objects tell whether the argument has changed.
  const isUnwatched = (path: string): boolean => argumentOf(path) in watched && !(argumentOf(path) in before);
  const replaceOnChanges = paths.map((path) => (isUnwatched(path) ? "objects" : path));
  const compared = { ...writeInputs(inputs, { replaceOnChanges }), ...watched };
  const changed = replacedFor(markReplacement({ ...olds, ...before }, compared));
  return writeInputs(inputs, {
    watched: named.length > 0 ? packed(JSON.stringify(watched)) : undefined,
    replacedFor: changed.length > 0 ? changed : undefined,
  });
}
