// A killed run leaves nothing in the state, so generated values are stored in the cluster before any object uses them.
import { isDeepStrictEqual } from "node:util";
import { PermanentError } from "../../errors.js";
import { type Inventory, readKept, writeKept } from "../live/inventory.js";
import type { Owner } from "../live/ownership.js";
import type { Session } from "../live/session.js";
import type { Kept } from "./random-values.js";

/** Nothing is forgotten while the addon lives: a claim may outlast the Secret whose password it was made with. */
export async function rememberKept(
  session: Session,
  owner: Owner,
  inventory: Inventory | undefined,
  { values, inState }: { values: Kept; inState: Kept },
): Promise<void> {
  if (Object.keys(values).length === 0) return;
  const stored = await readKept(session, inventory);
  const wasMissed = ([place, parts]: [string, string[]]): boolean =>
    !(place in inState) && stored[place]?.length === parts.length && !isDeepStrictEqual(stored[place], parts);
  if (Object.entries(values).some(wasMissed)) {
    throw new PermanentError(
      "The cluster has generated values from an earlier run, and did not answer while the chart was rendered. Run `pulumi up` again.",
    );
  }
  const all = { ...stored, ...values };
  if (!isDeepStrictEqual(all, stored)) await writeKept(session, owner, all);
}
