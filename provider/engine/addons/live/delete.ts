import { mayLoseData, refuseDataLoss } from "../../base/data-loss.js";
import { listOfProblems, messageOf } from "../../base/errors.js";
import { waitFor } from "../../base/waiting.js";
import { hasStatus } from "../../kubernetes/client.js";
import { field, manifestsOf } from "../manifest.js";
import { lossFinder } from "./dependents.js";
import { type Observed, observe, urlOf } from "./observe.js";
import type { Session } from "./session.js";

/**
 * Deletes the very object that was observed, and no later one of its name. Says whether it may linger.
 * It is the only way that an addon deletes an object, and throws a `DataLossError` rather than lose a claim.
 */
export async function deleteObject(
  session: Session,
  entry: Observed,
  lostWith = lossFinder(session),
): Promise<boolean> {
  const { client, signal, consent = {} } = session;
  if (!entry.live) return false;
  if (entry.live.metadata.deletionTimestamp) return true;
  const losses = mayLoseData(consent) ? [] : await lostWith(entry.live);
  refuseDataLoss(
    consent,
    losses.map(({ key }) => `Deleting ${entry.key} would lose the data of ${key}.`),
    "Undo the edit, or delete the claim yourself, or set allowDataLoss.",
  );
  const body = { propagationPolicy: "Background", preconditions: { uid: entry.live.metadata.uid } };
  try {
    return field(JSON.parse(await client.send("DELETE", urlOf(entry), { signal, body })), "kind") !== "Status";
  } catch (error) {
    if (hasStatus(error, 404, 409)) return false;
    throw new Error(`${entry.key} could not be deleted: ${messageOf(error)}`, { cause: error });
  }
}

export async function awaitGone(session: Session, entries: readonly Observed[]): Promise<void> {
  if (entries.length === 0) return;
  const uids = new Set(entries.map(({ live }) => live?.metadata.uid));
  let left = entries;
  await waitFor("deleted objects to go", session, async (signal) => {
    const objects = manifestsOf(left);
    left = (await observe({ ...session, signal }, objects)).filter(({ live }) => live && uids.has(live.metadata.uid));
    const reasons = left.map(({ key, live }) => {
      const finalizers = [field(live, "metadata.finalizers") ?? [], field(live, "spec.finalizers") ?? []].flat();
      return finalizers.length > 0
        ? `${key} is held by the finalizer ${finalizers.join(", ")}`
        : `${key} is terminating`;
    });
    return left.length > 0 ? listOfProblems(reasons) : undefined;
  });
}
