import { inParallel } from "../../parallel.js";
import { isKept } from "../hooks.js";
import {
  byKey,
  CRD,
  definedType,
  isFoundation,
  keyOf,
  type Manifest,
  type ObjectReference,
  referenceTo,
  stubOf,
  typeOf,
} from "../manifest.js";
import { inStages } from "../order.js";
import { awaitGone, deleteObject } from "./delete.js";
import { listInventories } from "./inventory.js";
import { locate, type Observed, observe } from "./observe.js";
import { type Claims, isOwnedBy, type Owner } from "./ownership.js";
import type { Session } from "./session.js";
import { tenantOf } from "./tenants.js";

/** The cluster never lets go of these. */
const PERMANENT = /^Namespace (default|kube-system|kube-public|kube-node-lease)$/;

export interface Pruning {
  readonly owner: Owner;
  /** The addon's objects that stay. */
  readonly wanted: readonly Manifest[];
  claims(): Promise<Claims>;
}

/** Whether deleting `container`, a Namespace or a CRD, would take `object` with it. */
function holds(container: Manifest, object: Manifest): boolean {
  if (typeOf(container) === CRD) return definedType(container) === typeOf(object);
  return typeOf(container) === "Namespace" && object.metadata.namespace === container.metadata.name;
}

async function objectsOfOtherStacks(session: Session, owner: Owner): Promise<Manifest[]> {
  const inventories = await listInventories(session, "all");
  return inventories.flatMap((other) => (other.owner.stack === owner.stack ? [] : other.objects.map(stubOf)));
}

/** Deletes those of `candidates` that are ours and that nobody needs. Returns the ones that are ours and stay. */
export async function prune(
  session: Session,
  candidates: readonly ObjectReference[],
  { owner, wanted, claims }: Pruning,
): Promise<ObjectReference[]> {
  const ours = (await observe(session, Object.values(byKey(candidates.map(stubOf))))).filter(({ live }) =>
    isOwnedBy(live, owner),
  );
  if (ours.length === 0) return [];
  const claimed = (await claims()).declared.flatMap(({ objects }) => objects);
  const claimedKeys = new Set((await locate(session, claimed)).map(({ key }) => key));
  const hasFoundation = ours.some(({ object }) => isFoundation(object));
  const needed = [...wanted, ...claimed, ...(hasFoundation ? await objectsOfOtherStacks(session, owner) : [])];

  const staying: ObjectReference[] = [];
  const doomed = new Map<Manifest, Observed>();
  for (const entry of ours) {
    const live = entry.live as Manifest;
    const tenant = isFoundation(entry.object) ? needed.find((object) => holds(live, object)) : undefined;
    if (claimedKeys.has(entry.key) || tenant) staying.push(referenceTo(live));
    else if (isKept(live)) session.operation.warn(`${entry.key} stays, as its helm.sh/resource-policy asks.`);
    else if (!PERMANENT.test(entry.key)) doomed.set(live, entry);
    if (tenant && !claimedKeys.has(entry.key)) {
      session.operation.warn(`${entry.key} stays: deleting it would delete ${keyOf(tenant)} too.`);
    }
  }

  if (doomed.size > 0) session.operation.status(`deleting ${doomed.size} objects`);
  for (const stage of [...inStages([...doomed.keys()]).values()].reverse()) {
    const lingering: Observed[] = [];
    await inParallel(stage, async (live) => {
      const entry = doomed.get(live) as Observed;
      const stranger = isFoundation(live) ? await tenantOf(session, live) : undefined;
      if (stranger) session.operation.warn(`${entry.key} stays: it holds ${stranger}. Delete it yourself if you wish.`);
      else if (await deleteObject(session, entry)) lingering.push(entry);
    });
    // A finalizer needs its controller, which a later stage deletes.
    if (!session.skipAwait) await awaitGone(session, lingering);
  }
  return staying;
}

/** Those that `createNamespace` made. */
export async function pruneNamespaces(session: Session, names: readonly string[], pruning: Pruning): Promise<void> {
  const references = names.map((name) => ({ apiVersion: "v1", kind: "Namespace", name }));
  await prune(session, references, pruning);
}
