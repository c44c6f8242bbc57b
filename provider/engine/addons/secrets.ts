// Which fields of an object are secret. Pulumi can hide a value but not its key, so a secret key makes its map secret.

import { isFieldName } from "../base/field-names.js";
import { stringsIn } from "../base/redaction.js";
import { isRecord, type Path } from "../base/unknown.js";
import { type Manifest, typeOf } from "./manifest.js";

/** These show in previews, messages and outputs. */
export const NAMING_FIELDS = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];

const isNaming = (path: Path): boolean => NAMING_FIELDS.includes(path.join("."));

/** The object or its metadata: field by field, so that its name shows, unless a field's own name may be the secret. */
function fieldsOf(map: object, path: Path): Path[] {
  if (!Object.keys(map).every(isFieldName)) return [path];
  return Object.entries(map).flatMap(([key, child]) => {
    if (path.length === 0 && key === "metadata") return fieldsOf(child, [key]);
    return isNaming([...path, key]) ? [] : [[...path, key]];
  });
}

/** Paths are stored in the open, and one that leads into a secret map would spell out a key. */
export function outermost(paths: readonly Path[]): Path[] {
  const idOf = (path: Path): string => JSON.stringify(path);
  const all = new Set(paths.map(idOf));
  return paths.filter((path) => !path.some((_, length) => all.has(idOf(path.slice(0, length)))));
}

/** A Secret's data key by key, so that a preview can say which one changes, and what `paths` name in the object. */
export function secretFields(object: Manifest, paths: readonly Path[] = []): Path[] {
  const named = paths.flatMap((path) => {
    if (path.length === 0) return fieldsOf(object, path);
    if (path.join() === "metadata") return fieldsOf(object.metadata, path);
    return isNaming(path) ? [] : [path];
  });
  if (typeOf(object) !== "Secret") return outermost(named);
  const data = isRecord(object.data) ? Object.keys(object.data).map((key) => ["data", key]) : [["data"]];
  // What was given as `stringData` is in `data` by now.
  const folded = named.some((path) => path.join() === "stringData") ? [["data"]] : [];
  // kubectl leaves a copy of the data in an annotation, and exported Secrets carry it.
  const copy = ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];
  return [...outermost([...named, ...folded, ...data, copy]), ["stringData"]];
}

/** The path of every value that is not an object or a list. */
export function leavesOf(value: unknown, path: Path = []): Path[] {
  if (typeof value !== "object" || value === null) return [path];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
}

/** The values that `reveals` picks, and the maps with a key that it picks. What `known` has too is passed over. */
export function fieldsThat(
  reveals: (text: string) => boolean,
  value: unknown,
  known?: unknown,
  path: Path = [],
): Path[] {
  if (typeof value !== "object" || value === null) return value !== known && reveals(String(value)) ? [path] : [];
  const others: Record<string, unknown> = Object(known);
  if (isRecord(value) && Object.keys(value).some((key) => !Object.hasOwn(others, key) && reveals(key))) return [path];
  return Object.entries(value).flatMap(([key, child]) => fieldsThat(reveals, child, others[key], [...path, key]));
}

/** A Secret's data, decoded. */
export function decodedData(object: Manifest): string[] {
  const data = typeOf(object) === "Secret" ? stringsIn(object.data) : [];
  return data.map((value) => Buffer.from(value, "base64").toString());
}
