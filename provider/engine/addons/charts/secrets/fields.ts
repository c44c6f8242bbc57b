// The fields that a chart makes from secrets.
import { keysIn, redactor } from "../../../base/redaction.js";
import { isRecord, type Path, valueAt } from "../../../base/unknown.js";
import { keyOf } from "../../manifest.js";
import type { Declared } from "../../manifests/objects.js";
import { fieldsThat } from "../../secrets.js";
import { sourceOf, type Template, unlessChartFails } from "../template.js";
import { disguised, otherShape, otherValues } from "./disguise.js";

/** The values that differ, and the maps and lists whose keys do. */
export function differences(own: unknown, other: unknown, path: Path = []): Path[] {
  const areAlike = (isRecord(own) && isRecord(other)) || (Array.isArray(own) && Array.isArray(other));
  if (!areAlike) return own === other ? [] : [path];
  const keys = Object.keys(own);
  if (keys.length !== Object.keys(other).length || keys.some((key) => !Object.hasOwn(other, key))) return [path];
  return keys.flatMap((key) => differences(Reflect.get(own, key), Reflect.get(other, key), [...path, key]));
}

const countIn = (all: readonly Declared[], source: string): number =>
  all.filter((one) => sourceOf(one) === source).length;

/** Gives the secret fields of each object. `paths` lead to the secrets in `values`. */
export async function fieldsFromSecrets(
  template: Template,
  values: unknown,
  paths: readonly Path[],
): Promise<(declared: readonly Declared[]) => Path[][]> {
  if (paths.length === 0) return () => [];
  const reshaped = await template(disguised(values, paths, otherShape)).catch(unlessChartFails);
  const others = reshaped ?? (await template(disguised(values, paths, otherValues)).catch(unlessChartFails)) ?? [];
  const byKey = new Map(others.map(({ object }) => [keyOf(object), object]));
  // Where the chart takes no other keys, its own are looked for.
  const hide = redactor([], reshaped ? [] : keysIn(paths.map((path) => valueAt(values, path))));
  const holdsKey = (text: string): boolean => hide(`.${text}`) !== `.${text}`;
  return (declared) => {
    // A template that makes an object for each key can put that key anywhere in it.
    const sources = [...new Set(declared.map(sourceOf))];
    const looping = sources.filter((source) => countIn(others, source) > countIn(declared, source));
    return declared.map((one) => {
      const other = byKey.get(keyOf(one.object));
      if (!other || looping.includes(sourceOf(one))) return [[]];
      return [...differences(one.object, other), ...fieldsThat(holdsKey, one.object)];
    });
  };
}
