import { DataLossError } from "../../base/data-loss.js";
import { inParallel } from "../../base/parallel.js";
import { isKept } from "../hooks.js";
import {
  byKey,
  CRD,
  countOfObjects,
  definedType,
  isFoundation,
  keyOf,
  kubectlArguments,
  type Manifest,
  type ObjectReference,
  referenceTo,
  refersTo,
  stubOf,
  typeOf,
} from "../manifest.js";
import { inStages } from "../order.js";
import { isSameStack, mayBeShared, type OtherAddons, type Owner } from "../owner.js";
import { awaitGone, deleteObject } from "./delete.js";
import { dependentOf, isStorage, type LossFinder, lossFinder } from "./dependents.js";
import { type Inventory, listInventories, readInventory } from "./inventory.js";
import { locate, type Observed, observe } from "./observe.js";
import { disown, isOwnedBy, ownerOf } from "./ownership.js";
import type { Session } from "./session.js";
import { sharerOf } from "./shared.js";

/** The cluster never lets go of these. */
const PERMANENT = /^Namespace (default|kube-system|kube-public|kube-node-lease)$/;

export interface Pruning {
  readonly owner: Owner;
  /** The addon's objects that stay. */
  readonly desired: readonly Manifest[];
  /** What an earlier run said would stay. It is not said again, and `allowDataLoss` has no hold on it. */
  readonly retained?: readonly ObjectReference[];
  /** The keys of what came from a chart's `crds/` folder. One that still names its owner is let go of. */
  readonly shared?: readonly string[];
  others(): Promise<OtherAddons>;
}

export interface Pruned {
  /** Another addon of the program declares these, and is about to take them. */
  readonly moving: ObjectReference[];
  /** Deleting these would have cost data, or objects that are still needed. */
  readonly retained: ObjectReference[];
}

/** Whether deleting `container`, a Namespace or a CRD, would take `object` with it. */
function holds(container: Manifest, object: Manifest): boolean {
  if (typeOf(container) === CRD) return definedType(container) === typeOf(object);
  return typeOf(container) === "Namespace" && object.metadata.namespace === container.metadata.name;
}

const objectsOfOtherStacks = (inventories: readonly Inventory[], owner: Owner): Manifest[] =>
  inventories.flatMap((other) => (isSameStack(other.owner, owner) ? [] : other.objects.map(stubOf)));

/** A Namespace that another addon of the stack has made, and no longer needs, goes with the last to leave it. */
async function isLeftToUs(session: Session, { key, live }: Observed, owner: Owner): Promise<boolean> {
  const holder = live && typeOf(live) === "Namespace" ? ownerOf(live) : undefined;
  if (!holder || mayBeShared(holder) || mayBeShared(owner) || !isSameStack(holder, owner)) return false;
  const inventory = await readInventory(session, holder.id);
  return !inventory || inventory.isGoing === true || refersTo(inventory.retained, key);
}

/** Deletes the object, or says why it stays. */
async function deleteUnlessNeeded(
  session: Session,
  entry: Observed,
  owner: Owner,
  lostWith: LossFinder,
): Promise<{ mayLinger: boolean } | { reason: string }> {
  const live = entry.live as Manifest;
  const dependent = isFoundation(live) ? await dependentOf(session, live, owner) : undefined;
  if (dependent) return { reason: `it holds ${dependent}` };
  try {
    return { mayLinger: await deleteObject(session, entry, lostWith) };
  } catch (error) {
    if (!(error instanceof DataLossError)) throw error;
    if (isStorage(live)) return { reason: "it may hold data. An addon that declares it takes it back" };
    return { reason: `deleting it would delete ${(await lostWith(live))[0]?.key} too` };
  }
}

/** Deletes those of `candidates` that are ours and that nobody needs. */
export async function prune(
  session: Session,
  candidates: readonly ObjectReference[],
  { owner, desired, retained = [], shared = [], others }: Pruning,
): Promise<Pruned> {
  const pruned: Pruned = { moving: [], retained: [] };
  const ours: Observed[] = [];
  for (const entry of await observe(session, Object.values(byKey(candidates.map(stubOf))))) {
    if (isOwnedBy(entry.live, owner) || (await isLeftToUs(session, entry, owner))) ours.push(entry);
  }
  if (ours.length === 0) return pruned;
  const declared = (await others()).declared.flatMap(({ objects }) => objects);
  const declaredKeys = new Set((await locate(session, declared)).map(({ key }) => key));
  const hasFoundation = ours.some(({ object }) => isFoundation(object));
  const inventories = hasFoundation ? await listInventories(session, "all") : [];
  const needed = [...desired, ...declared, ...objectsOfOtherStacks(inventories, owner)];

  const earlier = byKey(retained.map(stubOf));
  function retain({ key, object }: Observed, reason: string): void {
    pruned.retained.push(referenceTo(object));
    if (key in earlier) return;
    session.operation.warn(`${key} stays: ${reason}. To delete it: kubectl delete ${kubectlArguments(object)}`);
  }

  const toDelete = new Map<Manifest, Observed>();
  for (const entry of ours) {
    const live = entry.live as Manifest;
    const dependent = isFoundation(entry.object) ? needed.find((object) => holds(live, object)) : undefined;
    if (shared.includes(entry.key) || sharerOf(inventories, entry.key, owner)) await disown(session, entry);
    else if (declaredKeys.has(entry.key)) pruned.moving.push(referenceTo(live));
    else if (dependent) retain(entry, `deleting it would delete ${keyOf(dependent)} too`);
    else if (isKept(live)) session.operation.warn(`${entry.key} stays, as its helm.sh/resource-policy asks.`);
    else if (!PERMANENT.test(entry.key)) toDelete.set(live, entry);
  }

  if (toDelete.size > 0) session.operation.status(`deleting ${countOfObjects(toDelete.size)}`);
  const cautious = { ...session, consent: { destroying: session.consent?.destroying } };
  for (const stage of [...inStages([...toDelete.keys()]).values()].reverse()) {
    const [lingering, lostWith] = [[] as Observed[], lossFinder(session)];
    await inParallel(stage, async (live) => {
      const entry = toDelete.get(live) as Observed;
      const outcome = await deleteUnlessNeeded(entry.key in earlier ? cautious : session, entry, owner, lostWith);
      if ("reason" in outcome) retain(entry, outcome.reason);
      else if (outcome.mayLinger) lingering.push(entry);
    });
    // A finalizer needs its controller, which a later stage deletes.
    if (!session.skipAwait) await awaitGone(session, lingering);
  }
  return pruned;
}
