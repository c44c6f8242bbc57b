// Where two sets of a resource's inputs differ. No path leads into a secret, whose keys are secret too.
import { isDeepStrictEqual } from "node:util";
import { isRecord, type Path, valueAt } from "../engine/index.js";
import type { ChangeKind } from "./diff-protocol.js";
import { envelopesIn, secretPathsIn } from "./envelope.js";
import { argumentsIn, type Props } from "./provider.js";

export interface Change {
  readonly path: Path;
  readonly kind: ChangeKind;
}

/** For inputs that are to be stored: they come back with no envelopes. */
export function withEnvelopePaths(inputs: Props): Props {
  const paths = envelopesIn(argumentsIn(inputs));
  return { ...inputs, __envelopes: paths.length > 0 ? paths : undefined };
}

/** Pulumi makes a whole list secret for one secret that the program has put in it. */
function secretsOf(inputs: Props): Path[] {
  const ofProgram = secretPathsIn(inputs).map((path) => {
    const list = path.findIndex((_, at) => Array.isArray(valueAt(inputs, path.slice(0, at))));
    return list < 0 ? path : path.slice(0, list);
  });
  return [...ofProgram, ...((inputs.__envelopes ?? inputs.__secretPaths ?? []) as Path[])];
}

/** Pulumi cannot read a path with such a key. */
const UNWRITABLE = /^$|\\$/;

export function changesBetween(olds: Props, news: Props): Change[] {
  const idOf = (path: Path): string => JSON.stringify(path.map(String));
  const secrets = new Set([olds, news].flatMap(secretsOf).map(idOf));
  function keysOf(before: unknown, after: unknown): PropertyKey[] | undefined {
    if (Array.isArray(before) && Array.isArray(after))
      return [...(before.length > after.length ? before : after).keys()];
    const keys = isRecord(before) && isRecord(after) ? Object.keys({ ...before, ...after }) : undefined;
    return keys?.some((key) => UNWRITABLE.test(key)) ? undefined : keys;
  }
  function compare(before: unknown, after: unknown, path: Path): Change[] {
    if (isDeepStrictEqual(before, after)) return [];
    if (before === undefined || after === undefined) return [{ path, kind: before === undefined ? "ADD" : "DELETE" }];
    const keys = secrets.has(idOf(path)) ? undefined : keysOf(before, after);
    if (!keys) return [{ path, kind: "UPDATE" }];
    const at = (value: unknown, key: PropertyKey): unknown =>
      Object.hasOwn(value as object, key) ? valueAt(value, [key]) : undefined;
    return keys.flatMap((key) => compare(at(before, key), at(after, key), [...path, key]));
  }
  return compare(olds, news, []);
}
