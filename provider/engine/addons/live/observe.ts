import { inParallel } from "../../base/parallel.js";
import { hasStatus } from "../../kubernetes/client.js";
import { pathOf, type ServedKind } from "../../kubernetes/discovery.js";
import { keyOf, type Manifest } from "../manifest.js";
import type { Session } from "./session.js";

/** From this many objects of one kind in one namespace, listing them is cheaper than asking for each. */
const WORTH_LISTING = 8;
const PAGE = 500;

/** An object as declared, and as the cluster has it. */
export interface Observed {
  /** Without a namespace, when the cluster says that its kind has none. */
  readonly object: Manifest;
  readonly key: string;
  /** Absent when the cluster serves the kind in no version. */
  readonly served?: ServedKind;
  readonly live?: Manifest;
}

export function urlOf({ object, served, key }: Observed): string {
  if (!served) throw new Error(`${key}: the cluster does not serve ${object.apiVersion} ${object.kind}`);
  return pathOf(served, object.metadata.namespace, object.metadata.name);
}

/** Finds how the cluster serves each object, and asks for none of them. */
export async function locate({ discovery }: Session, objects: readonly Manifest[]): Promise<Observed[]> {
  const kinds = new Map<string, Promise<ServedKind | undefined>>();
  return Promise.all(
    objects.map(async (declared) => {
      const id = `${declared.apiVersion} ${declared.kind}`;
      if (!kinds.has(id)) kinds.set(id, discovery.findInAnyVersion(declared.apiVersion, declared.kind));
      const served = await kinds.get(id);
      const { namespace, ...metadata } = declared.metadata;
      const object = namespace && served?.namespaced === false ? { ...declared, metadata } : declared;
      return { object, key: keyOf(object), served };
    }),
  );
}

export async function observe(session: Session, objects: readonly Manifest[]): Promise<Observed[]> {
  const { client, signal } = session;
  const located = await locate(session, objects);
  const collections = new Map<string, Map<string, Observed>>();
  for (const entry of located) {
    if (!entry.served) continue;
    const path = pathOf(entry.served, entry.object.metadata.namespace);
    collections.set(path, (collections.get(path) ?? new Map()).set(entry.object.metadata.name, entry));
  }

  const found = new Map<string, Manifest | undefined>();
  async function list(path: string, members: Map<string, Observed>): Promise<void> {
    for await (const items of client.pages<Manifest>(path, PAGE, signal)) {
      for (const item of items) {
        const { key, served } = members.get(item.metadata.name) ?? {};
        if (key && served) found.set(key, { ...item, apiVersion: served.apiVersion, kind: served.kind });
      }
    }
  }

  const singles: Observed[] = [];
  await inParallel([...collections], async ([path, members]) => {
    try {
      if (members.size >= WORTH_LISTING) return await list(path, members);
    } catch (error) {
      if (!hasStatus(error, 403, 404, 405)) throw error;
    }
    singles.push(...members.values());
  });
  await inParallel(singles, async (entry) => {
    found.set(entry.key, await client.find<Manifest>(urlOf(entry), signal));
  });
  return located.map((entry) => ({ ...entry, live: found.get(entry.key) }));
}
