// `replaceOnChanges` for an addon, whose state has its objects in place of some of its arguments.
import { fromGzipBase64, toGzipBase64 } from "../../engine/base/gzip.js";
import type { Props } from "../provider.js";
import { markReplacement, replacedFor } from "../replace-on-changes.js";
import { RENDERED_AWAY } from "./addon-check.js";

const argumentOf = (path: string): string => path.split(/[.[]/)[0] ?? "";

const WORTH_COMPRESSING = 10_000;

const packed = (json: string): string => (json.length < WORTH_COMPRESSING ? json : toGzipBase64(json));
const unpacked = (text: string): string => (text.startsWith("{") ? text : fromGzipBase64(text));

/** Adds to the rendered `inputs` those of the arguments in `news` that the option names, and whether they differ. */
export function watchingArguments(olds: Props, news: Props, inputs: Props): Props {
  const paths = (news.__replaceOnChanges ?? []) as string[];
  const named = RENDERED_AWAY.filter((name) => paths.map(argumentOf).includes(name));
  const watched = Object.fromEntries(named.map((name) => [name, news[name] ?? null]));
  const before = JSON.parse(unpacked(String(olds.__watched ?? "{}"))) as Props;
  // In the run that adds the option, only the objects tell whether the argument has changed.
  const isUnwatched = (path: string): boolean => argumentOf(path) in watched && !(argumentOf(path) in before);
  const __replaceOnChanges = paths.map((path) => (isUnwatched(path) ? "objects" : path));
  const changed = replacedFor(markReplacement({ ...olds, ...before }, { ...inputs, ...watched, __replaceOnChanges }));
  return {
    ...inputs,
    __watched: named.length > 0 ? packed(JSON.stringify(watched)) : undefined,
    __replacedFor: changed.length > 0 ? changed : undefined,
  };
}
