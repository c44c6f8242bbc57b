// Makes a cluster hold an addon. Creating, updating, mending and resuming after a kill are all this.
import { fingerprint } from "../fingerprint.js";
import { hasStatus } from "../kubernetes/client.js";
import { isBuiltIn } from "./built-in-kinds.js";
import { type Applied, applyAll, settle } from "./live/apply.js";
import { awaitReady, awaitWebhooks } from "./live/await-ready.js";
import { type Inventory, readInventory, writeInventory } from "./live/inventory.js";
import { locate, type Observed, observe } from "./live/observe.js";
import { type Claims, NO_CLAIMS, type Owner, requireOwnership, revisionOf, stamped } from "./live/ownership.js";
import { prune, pruneNamespaces } from "./live/prune.js";
import { runHooks } from "./live/run-hooks.js";
import { awaitServed } from "./live/served.js";
import type { Session } from "./live/session.js";
import {
  byKey,
  deletesItself,
  type Manifest,
  type Manifests,
  type ObjectReference,
  referenceTo,
  stubOf,
} from "./manifest.js";
import { inStages, type Stage, typesDefinedBy } from "./order.js";

export interface Addon {
  readonly owner: Owner;
  readonly objects: Manifests;
  readonly hooks?: Manifests;
  /** A namespace to make if it is missing. */
  readonly createNamespace?: string;
  /** Asked only when an object may be changing hands. */
  claims?(): Promise<Claims>;
}

export interface Outcome {
  readonly resources: ObjectReference[];
  /** The keys of the objects that were sent. */
  readonly written: string[];
}

/** Each object once, and in an order that is the same every time. */
function distinct(references: readonly ObjectReference[]): ObjectReference[] {
  const entries = Object.entries(byKey(references.map(stubOf)));
  return entries.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => referenceTo(object));
}

async function ensureNamespace({ client, signal }: Session, name: string, owner: Owner): Promise<void> {
  if (await client.find(`/api/v1/namespaces/${name}`, signal)) return;
  const body = stamped(stubOf({ apiVersion: "v1", kind: "Namespace", name }), owner);
  await client.send("POST", "/api/v1/namespaces", { signal, body }).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}

/** Who else in the program declares an object. The holder may, for all we know, while its arguments are pending. */
function claimantsIn(
  session: Session,
  claims: () => Promise<Claims>,
): (key: string, holder: Owner) => Promise<string | undefined> {
  let names: Map<string, string> | undefined;
  return async (key, holder) => {
    const { declared, pending } = await claims();
    if (!names) {
      names = new Map();
      for (const { name, objects } of declared)
        for (const entry of await locate(session, objects)) names.set(entry.key, name);
    }
    return names.get(key) ?? pending.find((name) => name === holder.name);
  };
}

export async function converge(session: Session, addon: Addon): Promise<Outcome> {
  const { owner, hooks = {}, claims = async () => NO_CLAIMS } = addon;
  const wanted = Object.values(addon.objects);
  const claimantOf = claimantsIn(session, claims);

  // Nothing is written until all that can be checked beforehand has been.
  const builtIn = wanted.filter(({ apiVersion }) => isBuiltIn(apiVersion));
  await awaitServed(session, builtIn, new Set());
  const [before, observed] = await Promise.all([readInventory(session, owner.id), observe(session, wanted)]);
  await requireOwnership(observed, owner, claimantOf);

  let recorded = before;
  async function record(inventory: Inventory): Promise<void> {
    const tidy = { ...inventory, objects: distinct(inventory.objects), hooks: distinct(inventory.hooks) };
    if (!recorded || fingerprint(tidy) !== fingerprint(recorded)) await writeInventory(session, tidy);
    recorded = tidy;
  }

  const hookObjects = Object.values(hooks);
  const namespaces = addon.createNamespace ? [addon.createNamespace] : [];
  const revision = hookObjects.length > 0 ? fingerprint([owner.id, addon.objects, hooks]) : undefined;
  const event = !before || before.released === "" ? "install" : "upgrade";
  const hooksDue = revision !== undefined && before?.released !== revision;
  await record({
    owner,
    objects: [...(before?.objects ?? []), ...observed.map(({ object }) => referenceTo(object))],
    hooks: [...(before?.hooks ?? []), ...hookObjects.map(referenceTo)],
    namespaces: [...new Set([...(before?.namespaces ?? []), ...namespaces])],
    released: hooksDue ? (event === "install" ? "" : "upgrading") : revision,
    fleeting: before?.fleeting,
  });

  const firstSeen = new Map(wanted.map((object, index) => [object, observed[index] as Observed]));
  const stages = inStages(wanted);
  const announced = typesDefinedBy(wanted);
  const applied: Applied[] = [];
  async function applyStage(stage: Stage, objects: Manifest[]): Promise<void> {
    if (objects.length === 0) return;
    await awaitServed(session, objects, announced);
    let entries = objects.map((object) => firstSeen.get(object) as Observed);
    if (entries.some(({ object, served }) => served?.apiVersion !== object.apiVersion) || (hooksDue && before)) {
      entries = await observe(session, objects);
      await requireOwnership(entries, owner, claimantOf);
    }
    const results = await applyAll(session, entries, owner, before?.fleeting);
    for (const result of results) applied.push(result);
    await settle(session, stage, results, wanted.length - applied.length);
  }

  session.operation.status(`applying ${wanted.length} objects`);
  for (const [stage, objects] of stages) {
    await applyStage(stage, objects);
    if (stage !== "foundations") continue;
    for (const name of namespaces) await ensureNamespace(session, name, owner);
    if (hooksDue) await runHooks(session, `pre-${event}`, hooks, owner);
  }

  // Pruning comes before the wait: a new pod may need the port or the volume that an old one holds.
  const resources = distinct(applied.map(({ object }) => referenceTo(object)));
  const current = [...wanted, ...hookObjects];
  const declaredNamespaces = namespaces.map((name) => stubOf({ apiVersion: "v1", kind: "Namespace", name }));
  const keys = new Set((await locate(session, [...current, ...declaredNamespaces])).map(({ key }) => key));
  const former = await locate(session, [...(before?.objects ?? []), ...(before?.hooks ?? [])].map(stubOf));
  const leaving = former.filter(({ key }) => !keys.has(key)).map(({ object }) => referenceTo(object));
  const pruning = { owner, wanted: current, claims };
  const staying = await prune(session, leaving, pruning);
  const vacated = before?.namespaces.filter((name) => !keys.has(`Namespace ${name}`)) ?? [];
  await pruneNamespaces(session, vacated, pruning);

  if (!session.skipAwait) {
    await awaitReady(session, applied);
    await awaitWebhooks(session, stages.get("extensions") ?? []);
  }
  if (hooksDue) await runHooks(session, `post-${event}`, hooks, owner);
  const objects = [...resources, ...staying];
  const jobs = applied.flatMap(({ object }) => (deletesItself(object) ? revisionOf(object, owner) : []));
  const fleeting = jobs.length > 0 ? jobs.sort() : undefined;
  await record({ owner, objects, hooks: hookObjects.map(referenceTo), namespaces, released: revision, fleeting });
  return { resources, written: applied.filter(({ written }) => written).map(({ key }) => key) };
}
