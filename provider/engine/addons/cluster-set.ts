// The addons in a cluster's own `addons`. The cluster's inventories say which it has.
import { isDeepStrictEqual } from "node:util";
import { inParallel } from "../base/parallel.js";
import { isRecord } from "../base/unknown.js";
import type { Addon } from "./addon.js";
import { converge } from "./converge.js";
import { listInventories } from "./live/inventory.js";
import type { Session } from "./live/session.js";
import type { Manifests } from "./manifest.js";
import { refresh } from "./refresh.js";
import { remove } from "./remove.js";

const addonNamed = (name: string, objects: Manifests = {}): Addon => ({
  owner: { id: `cluster-${name}`, stack: "cluster", name },
  objects,
});

export async function renderClusterAddons(
  addons: Record<string, object>,
  kubernetesVersion: string,
): Promise<Record<string, Manifests>> {
  if (Object.keys(addons).length === 0) return {};
  const { renderCatalogAddon } = await import("./render.js");
  const rendered = Object.entries(addons).map(async ([name, values]) => [
    name,
    await renderCatalogAddon(name, values, `addons.${name}`, kubernetesVersion),
  ]);
  return Object.fromEntries(await Promise.all(rendered));
}

export async function outlineClusterAddons(
  addons: Record<string, Manifests>,
  kubernetesVersion: string,
): Promise<Record<string, object>> {
  const plain = Object.fromEntries(Object.keys(addons).map((name) => [name, {}]));
  const usual = await renderClusterAddons(plain, kubernetesVersion);
  return Object.fromEntries(
    Object.entries(addons).map(([name, objects]) => [name, outlineOf(objects, usual[name] ?? {})]),
  );
}

/** Removes first: what comes may need a port or a name that the other holds. Without `previous`, drift is repaired. */
export async function convergeClusterAddons(
  session: Session,
  addons: Record<string, Manifests>,
  previous?: Record<string, Manifests>,
): Promise<void> {
  const present = (await listInventories(session, "cluster")).map(({ owner }) => owner.name);
  const leaving = present.filter((name) => !(name in addons));
  await inParallel(leaving, (name) => remove(session, addonNamed(name)));
  await inParallel(Object.entries(addons), async ([name, objects]) => {
    await converge(session, { ...addonNamed(name, objects), previous: previous?.[name] });
  });
}

export async function clusterAddonDrift(session: Session, addons: Record<string, Manifests>): Promise<string[]> {
  const drift = Object.entries(addons).map(async ([name, objects]) => {
    const actual = await refresh(session, addonNamed(name, objects));
    return Object.keys(objects)
      .filter((key) => !isDeepStrictEqual(actual[key], objects[key]))
      .map((key) => `addons.${name}: ${key} was ${key in actual ? "edited" : "deleted"}`);
  });
  return (await Promise.all(drift)).flat();
}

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

/** An addon in a few lines: its objects, their images, and what differs from `usual`, which it has with no values. */
export const outlineOf = (objects: Manifests, usual: Manifests): Record<string, Fields> =>
  Object.fromEntries(Object.entries(objects).map(([key, object]) => [key, departures(object, usual[key])]));
