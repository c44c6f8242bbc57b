// Which fields of an object are secret.

import { stringsIn } from "../redaction.js";
import { isRecord, type Path, valueAt } from "../spec/unknown.js";
import { type Manifest, typeOf } from "./manifest.js";

const IDENTITY = /^(apiVersion|kind|metadata(\.(name|namespace))?)$/;

/** Every field but those that name the object. */
function allFieldsOf(object: Manifest): Path[] {
  const paths = [
    ...Object.keys(object).map((key) => [key]),
    ...Object.keys(object.metadata).map((k) => ["metadata", k]),
  ];
  return paths.filter((path) => !IDENTITY.test(path.join(".")));
}

/** A Secret's data key by key, so that a preview can say which one changes, and what `paths` name in the object. */
export function secretFields(object: Manifest, paths: readonly Path[] = []): Path[] {
  const named = paths.flatMap((path) => {
    if (path.length === 0) return allFieldsOf(object);
    if (!IDENTITY.test(path.join("."))) return [path];
    return allFieldsOf(object).filter(([first]) => path.length === 1 && first === path[0]);
  });
  if (typeOf(object) !== "Secret") return named;
  const data = ["data", "stringData"].flatMap((name): Path[] => {
    const values = object[name];
    return isRecord(values) ? Object.keys(values).map((key) => [name, key]) : [[name]];
  });
  // kubectl leaves a copy of the data in an annotation, and exported Secrets carry it.
  return [...named, ...data, ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"]];
}

/** The path of every value that is not an object or a list. */
export function leavesOf(value: unknown, path: Path = []): Path[] {
  if (typeof value !== "object" || value === null) return [path];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
}

/** The keys of a secret map are secret too. Those of letters alone are taken for fields' names, which errors need. */
export const keysIn = (value: unknown): string[] =>
  leavesOf(value)
    .flat()
    .map(String)
    .filter((key) => !/^([a-z]+|\d+)$/i.test(key));

/** The secret values in an object, with a Secret's data decoded as well. */
export function secretValues(object: Manifest, paths: readonly Path[]): string[] {
  const data = typeOf(object) === "Secret" ? stringsIn(object.data) : [];
  const decoded = data.map((value) => Buffer.from(value, "base64").toString());
  return [...paths.flatMap((path) => stringsIn(valueAt(object, path))), ...decoded];
}
