// Finds drift in an addon's objects, and in CRDs whose schemas are known by their summaries alone.

import { inParallel } from "../base/parallel.js";
import { FIELD_MANAGER } from "../kubernetes/client.js";
import type { Addon } from "./addon.js";
import { driftOf } from "./live/drift.js";
import { readInventory } from "./live/inventory.js";
import { type Observed, observe } from "./live/observe.js";
import { isOwnedBy, stamped } from "./live/ownership.js";
import type { Session } from "./live/session.js";
import { deletesItself, field, keyOf, listAt, type Manifest, type Manifests, referenceTo, stubOf } from "./manifest.js";
import { hasSummary, isSummary, mapObjects, mapSchemas, summaryOf, versionsOf } from "./manifests/schemas.js";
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

/** The server drops empty and default values from a schema. By the declared summary, that of what it stored. */
export type StoredSchemas = Record<string, string>;

const ANY_SCHEMA = { openAPIV3Schema: { type: "object" } };

const schemaOf = (crd: Manifest | undefined, version: unknown): unknown =>
  crd && versionsOf(crd).find(({ name }) => name === version)?.schema;

/** `spec.versions` is one field to the server, which passes to whoever edits it. */
const isAsApplied = (live: Manifest): boolean =>
  listAt(live, "metadata.managedFields").some(
    (entry) => entry.manager === FIELD_MANAGER && field(entry, "fieldsV1.f:spec.f:versions") !== undefined,
  );

/** After a run that has `applied` the summarised `objects`. Only the summaries that differ are listed. */
export function storedSchemas(
  objects: Manifests,
  applied: readonly Observed[],
  before: StoredSchemas,
): StoredSchemas | undefined {
  const stored: StoredSchemas = {};
  for (const { key, live } of applied) {
    const declared = objects[key];
    for (const { name, schema } of declared ? versionsOf(declared) : []) {
      if (!isSummary(schema)) continue;
      const summary = live && isAsApplied(live) ? summaryOf(schemaOf(live, name) ?? {}) : before[schema];
      if (summary && summary !== schema) stored[schema] = summary;
    }
  }
  return Object.keys(stored).length > 0 ? stored : undefined;
}

/** `refresh` compares all else, with the live schemas standing in for the declared ones. */
export async function refreshSummarised(session: Session, addon: Addon, stored: StoredSchemas): Promise<Manifests> {
  const { objects, shared = [] } = addon;
  // Of a shared CRD, `refresh` asks only whether it is there.
  const own = Object.entries(objects).flatMap(([key, one]) => (hasSummary(one) && !shared.includes(key) ? one : []));
  const observed = await observe(session, own);
  const live = new Map(observed.map((entry) => [entry.key, entry.live]));
  const withLiveSchemas = mapObjects(objects, (object, key) =>
    mapSchemas(object, (schema, version) =>
      isSummary(schema) && live.has(key) ? (schemaOf(live.get(key), version) ?? ANY_SCHEMA) : schema,
    ),
  );
  return mapObjects(await refresh(session, { ...addon, objects: withLiveSchemas }), (object, key) => {
    if (!live.has(key)) return object;
    return mapSchemas(object, (schema, version) => {
      const declared = schemaOf(objects[key], version);
      if (declared !== undefined && !isSummary(declared)) return schema;
      const summary = summaryOf(schema);
      return declared !== undefined && stored[declared] === summary ? declared : summary;
    });
  });
}
