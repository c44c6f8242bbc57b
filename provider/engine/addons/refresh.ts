import { inParallel } from "../base/parallel.js";
import type { Addon } from "./addon.js";
import { driftOf } from "./live/drift.js";
import { readInventory } from "./live/inventory.js";
import { type Observed, observe } from "./live/observe.js";
import { isOwnedBy, stamped } from "./live/ownership.js";
import type { Session } from "./live/session.js";
import { deletesItself, keyOf, type Manifests, referenceTo, stubOf } from "./manifest.js";
import { shareOf } from "./migration/inventory.js";

/**
 * The addon's objects as they stand, under the same keys. A deleted one is left out. One that an unfinished run
 * left behind is added, so that the next run deletes it.
 */
export async function refresh(session: Session, addon: Addon): Promise<Manifests> {
  const { owner, objects } = addon;
  const keys = Object.keys(objects);
  const observed = await observe(session, Object.values(objects));
  const actual = { ...objects };
  await inParallel([...Object.entries(objects).entries()], async ([index, [key, declared]]) => {
    const entry = observed[index] as Observed;
    const { object, live } = entry;
    if (addon.shared?.includes(key)) {
      // Others may bring another revision of it.
      if (!live || live.metadata.deletionTimestamp) delete actual[key];
    } else if (isOwnedBy(live, owner) && !live.metadata.deletionTimestamp) {
      const drifted = await driftOf(session, entry, stamped(object, owner), live);
      // A kind whose scope the preview could not know keeps the namespace that it was given there.
      if (drifted)
        actual[key] = { ...drifted, metadata: { ...drifted.metadata, ...stubOf(referenceTo(declared)).metadata } };
    } else if (live || !deletesItself(object)) {
      // A Job that has cleaned up after itself is as declared, and must not run again.
      delete actual[key];
    }
  });

  const known = new Set([...keys, ...observed.map(({ key }) => key)]);
  const listed = shareOf(await readInventory(session, owner.id), addon).objects.map(stubOf);
  const extra = listed.filter((object) => !known.has(keyOf(object)));
  for (const { key, live } of await observe(session, extra)) {
    if (!known.has(key) && isOwnedBy(live, owner)) actual[key] = stubOf(referenceTo(live));
  }
  return actual;
}
