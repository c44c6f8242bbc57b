// Which fields of an object a preview shows as changed.
import { isDeepStrictEqual } from "node:util";
import { sha256Of } from "../base/fingerprint.js";
import { isRecord } from "../base/unknown.js";
import type { Manifest } from "./manifest.js";

/** All of a value, or some of its children. They are stored, and a key may be secret, so keys are hashed. */
export type Edits = true | { readonly [hashedKey: string]: Edits };

/** The fields by which Kubernetes tells the items of a list apart, the more telling first. */
export const ITEM_KEYS = ["mountPath", "containerPort", "port", "name", "topologyKey", "ip", "type"];

/** Others add keys of their own to these, so one that comes or goes is edited key by key. */
export const isSharedMap = (key: string | undefined): boolean =>
  ["labels", "annotations", "data", "binaryData"].includes(key ?? "");

const hashed = (key: string): string => sha256Of(key).slice(0, 8);

export const editsAt = (edits: Edits | undefined, key: string): Edits | undefined =>
  typeof edits === "object" ? edits[hashed(key)] : edits;

/** A name for each item, by its `keys` or else by the usual ones. Nothing for a list whose items have none. */
export function itemIds(list: readonly unknown[], keys?: readonly string[]): string[] | undefined {
  const seen = new Map<string, number>();
  const ids: string[] = [];
  for (const item of list) {
    if (!isRecord(item)) return undefined;
    const usual = ITEM_KEYS.find((name) => (item[name] ?? undefined) !== undefined);
    const names = keys ?? (usual && (/port$/i.test(usual) ? [usual, "protocol"] : [usual]));
    if (!names) return undefined;
    const id = JSON.stringify(names.map((name) => keyValue(item, name)));
    seen.set(id, (seen.get(id) ?? 0) + 1);
    ids.push(`${id}${seen.get(id)}`);
  }
  return ids;
}

export const keyValue = (item: Record<string, unknown>, name: string): unknown =>
  item[name] || (name === "protocol" ? "TCP" : "");

function childrenOf(value: unknown, other: unknown, key?: string): Map<string, unknown> | undefined {
  if (value === undefined || value === null) {
    return Array.isArray(other) || (isRecord(other) && isSharedMap(key)) ? new Map() : undefined;
  }
  if (isRecord(value)) return new Map(Object.entries(value));
  const ids = Array.isArray(value) ? itemIds(value) : undefined;
  return ids && new Map(ids.map((id, index) => [id, (value as unknown[])[index]]));
}

function differences(before: unknown, after: unknown, key?: string): Edits | undefined {
  if (isDeepStrictEqual(before, after)) return undefined;
  const [old, desired] = [childrenOf(before, after, key), childrenOf(after, before, key)];
  if (!old || !desired) return true;
  const edits: Record<string, Edits> = {};
  for (const name of new Set([...old.keys(), ...desired.keys()])) {
    const found = differences(old.get(name), desired.get(name), name);
    if (found) edits[hashed(name)] = found;
  }
  return edits;
}

/** Nothing when the object is as it was. */
export const editsBetween = (before: Manifest | undefined, after: Manifest): Edits | undefined =>
  before?.apiVersion === after.apiVersion ? differences(before, after) : true;

export function combined(a: Edits | undefined, b: Edits | undefined): Edits | undefined {
  if (!a || !b) return a ?? b;
  if (a === true || b === true) return true;
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, combined(a[key], b[key]) as Edits]));
}
