import { isDeepStrictEqual } from "node:util";
import { dataRefusal, holdsData, immutableChanges } from "../../engine/addons/immutable.js";
import { isStorage } from "../../engine/addons/live/claims.js";
import { observe } from "../../engine/addons/live/observe.js";
import type { Manifest } from "../../engine/addons/manifest.js";
import { InputError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { UNKNOWN } from "../../engine/base/unknown.js";
import type { Props } from "../provider.js";
import { objectsIn } from "./addon-secrets.js";
import { A_GLANCE, onItsCluster } from "./addon-target.js";

/** Before an edit is refused, the cluster is asked: the object may have been deleted, or never accepted. */
async function stillDiffering(
  operation: Operation,
  inputs: Props,
  after: Manifest,
  fields: string[],
): Promise<string[]> {
  const [found] = await onItsCluster(operation, inputs, A_GLANCE, (session) => observe(session, [after])).catch(
    () => [],
  );
  if (!found) return fields;
  return found.live ? immutableChanges(found.live, after).filter((field) => fields.includes(field)) : [];
}

/** Refuses an edit that would lose data, and says which other objects cannot change in place. */
export async function checkImmutable(operation: Operation, olds: Props, inputs: Props): Promise<void> {
  if (olds.__target !== inputs.__target) return;
  const refusals: string[] = [];
  for (const [key, after] of Object.entries(objectsIn(inputs))) {
    const before = objectsIn(olds)[key];
    // What an unfinished run left behind is known by its name alone.
    if (!before || Object.keys(before).length <= 3 || isDeepStrictEqual(before, after)) continue;
    const fields = immutableChanges(before, after);
    if (fields.length === 0) continue;
    if (holdsData(before)) {
      const confirmed = await stillDiffering(operation, inputs, after, fields);
      if (confirmed.length > 0) refusals.push(dataRefusal(key, confirmed.join(", ")));
    } else {
      operation.warn(`${key} will be replaced, as ${fields.join(", ")} cannot change in place.`);
    }
  }
  if (refusals.length > 0) throw new InputError(refusals);
}

/** The preview shows these as leaving, which for any other object means that it is deleted. */
export function noteStayingClaims({ warn }: Operation, olds: Props, inputs: Props): void {
  if (inputs.objects === UNKNOWN || inputs.__allowDataLoss !== false || olds.__target !== inputs.__target) return;
  for (const [key, object] of Object.entries(objectsIn(olds))) {
    if (isStorage(object) && !(key in objectsIn(inputs))) warn(`${key} leaves the addon, and will not be deleted.`);
  }
}
