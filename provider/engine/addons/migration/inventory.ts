// Release 0.1 made an owner's id from names alone, so two stacks of one name may have written to one inventory.
// Of such an inventory, an addon trusts only what its own state confirms. At its next change it moves to an id of its own.
import { inParallel } from "../../base/parallel.js";
import type { Addon } from "../addon.js";
import { releaseOf } from "../hooks.js";
import { deleteInventory, type Inventory, listedIn, readInventory, writeInventory } from "../live/inventory.js";
import { locate, observe, urlOf } from "../live/observe.js";
import { hasSameRevision, isOwnedBy, revisionOf, stamped, stampOf } from "../live/ownership.js";
import type { Session } from "../live/session.js";
import { byKey, isFoundation, keyOf, type Manifest, type ObjectReference, referenceTo, stubOf } from "../manifest.js";
import { mayBeShared } from "../owner.js";

/** The part of an inventory that is this addon's. */
export function shareOf(stored: Inventory | undefined, { owner, objects, hooks = {}, unfinished }: Addon): Inventory {
  if (!stored) return { owner, objects: [], hooks: [], namespaces: [] };
  // After a failed run, the state lacks what was still to be pruned.
  if (!mayBeShared(owner) || unfinished) return stored;
  const declared = [...Object.values(objects), ...Object.values(hooks)].map(referenceTo);
  // The state gives a namespace to kinds whose scope it could not know.
  const known = new Set(declared.flatMap((one) => [one, { ...one, namespace: undefined }].map(stubOf).map(keyOf)));
  // A Namespace or a CRD is never deleted with another's objects in it.
  const isOwn = (reference: ObjectReference): boolean => isFoundation(reference) || known.has(keyOf(stubOf(reference)));
  return { ...stored, objects: stored.objects.filter(isOwn), hooks: stored.hooks.filter(isOwn) };
}

/** Takes `share` out of an inventory, which goes when nothing else is in it. */
export async function leaveTheRest(session: Session, stored: Inventory, share: Inventory): Promise<void> {
  const taken = new Set([...share.objects, ...share.hooks]);
  const [objects = [], hooks = []] = [stored.objects, stored.hooks].map((all) => all.filter((one) => !taken.has(one)));
  if (objects.length + hooks.length === 0) await deleteInventory(session, stored);
  else await writeInventory(session, { ...stored, objects, hooks });
}

/** Gives the objects of `former`, the addon as its state has it, to `successor`. Nothing else in them changes. */
export async function inherit(session: Session, former: Addon, successor: Addon): Promise<void> {
  const { owner } = successor;
  const stored = await readInventory(session, former.owner.id);
  const share = shareOf(stored, former);
  const declared = (await locate(session, Object.values(former.objects))).map(({ object }) => object);
  const objects = [...share.objects, ...declared.map(referenceTo)];
  const revisions = new Map(declared.map((one) => [revisionOf(one, former.owner), revisionOf(one, owner)]));

  const isReleased = share.released !== undefined && share.released === releaseOf(former);
  const own = await readInventory(session, owner.id);
  await writeInventory(session, {
    ...(own ?? {
      ...share,
      objects,
      released: isReleased ? releaseOf({ ...former, owner }) : share.released,
      fleeting: share.fleeting?.flatMap((revision) => revisions.get(revision) ?? []),
      hasKept: undefined,
    }),
    ...{ owner, run: successor.run, installing: true },
  });

  const desired = new Map(declared.map((object): [string, Manifest] => [keyOf(object), object]));
  const listed = byKey(listedIn({ ...share, objects }).map(stubOf));
  await inParallel(await observe(session, Object.values(listed)), async (entry) => {
    const { live, key } = entry;
    if (!isOwnedBy(live, former.owner)) return;
    const object = desired.get(key);
    const isCurrent = object && hasSameRevision(live, stamped(object, former.owner));
    const metadata = { uid: live.metadata.uid, annotations: stampOf(isCurrent ? object : entry.object, owner) };
    await session.client.merge(urlOf(entry), { metadata }, session.signal);
  });
  if (stored) await leaveTheRest(session, stored, share);
}
