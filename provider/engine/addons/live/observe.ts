import { PermanentError } from "../../base/errors.js";
import { memoize } from "../../base/memoize.js";
import { inParallel } from "../../base/parallel.js";
import { waitFor } from "../../base/waiting.js";
import { hasStatus } from "../../kubernetes/client.js";
import { pathOf, type ServedKind } from "../../kubernetes/discovery.js";
import { isBuiltIn } from "../built-in-kinds.js";
import { keyOf, type Manifest, typeOf } from "../manifest.js";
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

const versionedTypeOf = ({ apiVersion, kind }: Manifest): string => `${apiVersion} ${kind}`;

/** Finds how the cluster serves each object, and asks for none of them. */
export async function locate({ discovery }: Session, objects: readonly Manifest[]): Promise<Observed[]> {
  const servedAs = memoize((one: Manifest) => discovery.findInAnyVersion(one.apiVersion, one.kind), versionedTypeOf);
  return Promise.all(
    objects.map(async (declared) => {
      const served = await servedAs(declared);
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

/** An operator that was just started may be about to add a kind. More likely, its name has a typo. */
const UNANNOUNCED_SECONDS = 30;

/** The error for an object whose kind the cluster does not serve in its version. */
export async function unservedKind({ discovery }: Session, object: Manifest): Promise<string> {
  const { apiVersion, kind } = object;
  const missing = `${keyOf(object)}: the cluster serves no ${kind} in ${apiVersion}.`;
  if (!isBuiltIn(apiVersion))
    return `${missing} Check its spelling, or add its CRD to this addon or to one in dependsOn.`;
  const other = await discovery.findInAnyVersion(apiVersion, kind);
  return `${missing} ${other ? `Use ${other.apiVersion}.` : "Check its apiVersion and kind."}`;
}

/** Waits until the cluster serves each object's kind in its version. `announced` are the types of our own CRDs. */
export async function awaitServed(session: Session, objects: Manifest[], announced?: Set<string>): Promise<void> {
  const { discovery } = session;
  for (const object of new Map(objects.map((one) => [versionedTypeOf(one), one])).values()) {
    const { apiVersion, kind } = object;
    if (await discovery.find(apiVersion, kind)) continue;
    const refusal = new PermanentError(await unservedKind(session, object));
    if (isBuiltIn(apiVersion)) throw refusal;
    const limit = announced?.has(typeOf(object)) ? session.timeoutSeconds : UNANNOUNCED_SECONDS;
    const waitOptions = { signal: session.signal, timeoutSeconds: Math.min(session.timeoutSeconds, limit) };
    await waitFor(kind, waitOptions, async () => {
      discovery.forget();
      return (await discovery.find(apiVersion, kind)) ? undefined : refusal.message;
    }).catch(() => {
      session.signal.throwIfAborted();
      throw refusal;
    });
  }
}
