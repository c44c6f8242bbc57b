// An addon of the catalog in a few lines: its objects, their images, and the fields that its values have set.
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../base/unknown.js";
import type { Manifests } from "./manifest.js";

type Fields = Record<string, unknown>;

const isScalarList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && value.every((item) => typeof item !== "object");

/** An item of a list goes by its name where that tells it apart, so that one more does not move the others. */
function childrenOf(value: unknown, path: string): [string, unknown][] {
  if (isRecord(value)) return Object.entries(value).map(([key, child]) => [path ? `${path}.${key}` : key, child]);
  if (!Array.isArray(value) || isScalarList(value)) return [];
  const names = value.map((item) => (isRecord(item) ? item.name : undefined));
  const areNamed = !names.includes(undefined) && new Set(names).size === names.length;
  return value.map((item, at) => [`${path}[${areNamed ? names[at] : at}]`, item]);
}

function flatten(value: unknown, path = ""): [string, unknown][] {
  const children = childrenOf(value, path);
  if (children.length > 0) return children.flatMap(([at, child]) => flatten(child, at));
  return value === undefined ? [] : [[path, value]];
}

const NAMING = /^(apiVersion|kind|metadata\.name(space)?)$/;
const IMAGE = /ontainers\[[^\]]+\]\.image$/;

function departures(object: unknown, usual: unknown): Fields {
  const [own, standard] = [new Map(flatten(object)), new Map(flatten(usual))];
  const entries = [...new Set([...own.keys(), ...standard.keys()])].flatMap((path): [string, unknown][] => {
    const [value, other] = [own.get(path), standard.get(path)];
    if (NAMING.test(path) || (isDeepStrictEqual(value, other) && !IMAGE.test(path))) return [];
    if (!isScalarList(value) || !isScalarList(other)) return [[path, value ?? "(left out)"]];
    const dropped = other.filter((item) => !value.includes(item)).map((item) => `(left out) ${item}`);
    return [[path, [...value.filter((item) => !other.includes(item)), ...dropped]]];
  });
  return Object.fromEntries(entries);
}

/** `usual` are the addon's objects when it is given no values. */
export const outlineOf = (objects: Manifests, usual: Manifests): Record<string, Fields> =>
  Object.fromEntries(Object.entries(objects).map(([key, object]) => [key, departures(object, usual[key])]));
