// A killed run leaves nothing in the state, so generated values are stored in the cluster before any object uses them.
import { isDeepStrictEqual } from "node:util";
import { type Inventory, readGenerated, writeGenerated } from "../live/inventory.js";
import type { Session } from "../live/session.js";
import type { Owner } from "../owner.js";
import { type Generated, merged } from "./generated.js";

export async function rememberGenerated(
  session: Session,
  owner: Owner,
  inventory: Inventory | undefined,
  generated: readonly Generated[],
): Promise<void> {
  if (generated.length === 0) return;
  const stored = await readGenerated(session, inventory);
  const all = merged(generated, stored);
  if (!isDeepStrictEqual(all, stored)) await writeGenerated(session, owner, all);
}
