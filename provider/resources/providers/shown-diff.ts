// What a preview shows of a `diff`. Left to itself, Pulumi shows our bookkeeping among an edit's changes, and prints
// every input for a replacement or for an update that no edit has caused.
import type { Operation } from "../../engine/index.js";
import { revealed } from "../concealed.js";
import { type DetailedDiff, takeRequest } from "../diff-protocol.js";
import { type Change, changesBetween } from "../input-changes.js";
import { isUnder, keysIn, textOf } from "../property-paths.js";
import type { DiffResult, Props, Provider } from "../provider.js";

/** Named as changed when no input is. Pulumi prints nothing for a key that has no value. */
const NO_INPUT = "status";

/** For an update in which nothing but bookkeeping differs. */
const REASONS: Record<string, string> = {
  __addons: "the objects of its addons have changed",
  __authorities: "a file in trustedCaCertificates has changed",
  __cluster: "its cluster changes",
  __deletedWithCluster: "its option deletedWith has changed",
  __exactVersion: "the cluster's Kubernetes version changes",
  __mounts: "the folders that it mounts have moved",
  __resolved: "the edit of its addon may change its value",
  __secretPaths: "other fields of its objects are secret now",
  __shared: "a CRD has moved into its chart's crds folder, or out of it",
};

const keyOf = ({ path }: Change): string => String(path[0]);

interface DiffOptions extends Pick<Provider, "migrated"> {
  /** Pulumi compares the state with itself, and `read` has reported the drift. */
  readonly isRefresh: boolean;
  readonly isCompanion: boolean;
}

export async function shownDiff(
  { changes, replaces = [], reasons = [] }: DiffResult,
  news: Props,
  { isRefresh, isCompanion, migrated = revealed }: DiffOptions,
  operation: Operation,
): Promise<DetailedDiff | undefined> {
  const request = takeRequest(news.__urn);
  const explain = (lines: readonly string[]): void => {
    if (lines.length > 0 && !isRefresh) operation.warn(`An update is due: ${lines.join("; ")}.`);
  };
  explain(reasons);
  if (!request || changes === false) return undefined;
  const { olds } = request;
  const ignored = request.ignoreChanges.map(keysIn);
  const before = await migrated(olds);
  const all = changesBetween(before, await migrated(news)).filter(
    ({ path }) => !ignored.some((pattern) => isUnder(path, pattern)),
  );
  if (all.length === 0 && !changes) return undefined;

  const edits = all.filter((change) => !keyOf(change).startsWith("__"));
  // Pulumi would print as new all of an input that only a migration has supplied.
  const unstored = edits.filter((change) => keyOf(change) in before && !(keyOf(change) in olds));
  explain(unstored.map(({ path }) => `${textOf(path)} changes`));
  // A companion's arguments are stored under other keys.
  const shown = edits.filter((change) => !unstored.includes(change) && (!isCompanion || keyOf(change) in news));
  if (shown.length > 0) {
    const paths = new Map(shown.map(({ path, kind }) => [textOf(path), kind]));
    return { keys: [...new Set(shown.map(keyOf))], paths };
  }

  if (reasons.length + replaces.length + unstored.length === 0 && !isCompanion)
    explain([...new Set(all.flatMap((change) => REASONS[keyOf(change)] ?? []))]);
  const causes = replaces.length > 0 ? replaces.flatMap((path) => keysIn(path).slice(0, 1)) : edits.map(keyOf);
  const named = [...new Set(causes)].filter((key) => !key.startsWith("__") && !(key in olds) && !(key in news));
  const keys = named.length > 0 ? named : [NO_INPUT];
  // Pulumi would take these for changes that the option asks it to replace the resource for.
  const watched = (replaces.length > 0 ? [] : ((news.__replaceOnChanges ?? []) as string[])).map(keysIn);
  if (keys.some((key) => watched.some((pattern) => isUnder([key], pattern)))) return undefined;
  return { keys, paths: new Map(keys.map((key) => [textOf([key]), "UPDATE"])) };
}
