import type { Addon } from "./converge.js";
import { deleteInventory, type Inventory, readInventory, writeInventory } from "./live/inventory.js";
import { NO_CLAIMS } from "./live/ownership.js";
import { prune, pruneNamespaces } from "./live/prune.js";
import { runHooks } from "./live/run-hooks.js";
import type { Session } from "./live/session.js";
import { isFoundation, referenceTo } from "./manifest.js";

/** Deletes all that the addon owns: what its inventory lists, and its `objects` in case the inventory is lost. */
export async function remove(session: Session, addon: Addon): Promise<void> {
  const { owner, hooks = {}, claims = async () => NO_CLAIMS } = addon;
  const stored = await readInventory(session, owner.id);
  const inventory: Inventory = stored ?? { owner, objects: [], hooks: [], namespaces: [] };
  const objects = [...inventory.objects, ...Object.values(addon.objects).map(referenceTo)];
  const pruning = { owner, wanted: [], claims };

  if (inventory.released && Object.keys(hooks).length > 0) {
    if (inventory.released !== "deleting") await runHooks(session, "pre-delete", hooks, owner);
    await writeInventory(session, { ...inventory, released: "deleting" });
    // The last hooks still need their namespace.
    const contents = objects.filter((reference) => !isFoundation(reference));
    await prune(session, contents, pruning);
    await runHooks(session, "post-delete", hooks, owner);
    await writeInventory(session, { ...inventory, released: "" });
  }
  await prune(session, [...objects, ...inventory.hooks], pruning);
  await pruneNamespaces(session, inventory.namespaces, pruning);
  if (stored) await deleteInventory(session, owner.id);
}
