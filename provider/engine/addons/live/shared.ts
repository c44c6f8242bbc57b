// What is in a chart's `crds/` folder has no owner, as under Helm. An addon offers each revision of it once, and its
// inventory records that it has, so two addons with different revisions do not take turns.

import { fingerprint } from "../../base/fingerprint.js";
import { inParallel } from "../../base/parallel.js";
import { valueAt } from "../../base/unknown.js";
import { FIELD_MANAGER } from "../../kubernetes/client.js";
import { CRD, field, listAt, type Manifest, refersTo, typeOf } from "../manifest.js";
import { fieldsIn, versionsOf } from "../manifests/schemas.js";
import { isSameStack, type Owner } from "../owner.js";
import type { Applied } from "./apply.js";
import { type Inventory, listInventories, readInventory } from "./inventory.js";
import { type Observed, observe } from "./observe.js";
import { describeOwner, disown, hasSameRevision, isOwnedBy, isUnowned, ownerOf, SHARED, stamped } from "./ownership.js";
import type { Session } from "./session.js";
import { writeObject } from "./write.js";

const ATTEMPTS = 5;
const CA_BUNDLE = "spec.conversion.webhook.clientConfig.caBundle";
const STABILITY = ["alpha", "beta", undefined];

/** In the order that versions are released in: `v1alpha2`, `v1beta1`, `v1`, `v2alpha1`. */
function rankOf(name: unknown): number {
  const [, major, stability, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(String(name)) ?? [];
  return major ? (Number(major) * STABILITY.length + STABILITY.indexOf(stability)) * 1e6 + Number(minor) : 0;
}

const latestOf = (crd: Manifest): number => Math.max(...versionsOf(crd).map(({ name }) => rankOf(name)));

/**
 * Nothing in a CRD says which of two revisions is the later.
 * Whether `crd` ends at an earlier version than `live`, or has fewer fields in the versions that both have.
 */
export function isOlder(crd: Manifest, live: Manifest): boolean {
  if (latestOf(crd) !== latestOf(live)) return latestOf(crd) < latestOf(live);
  const size = (one: Manifest, other: Manifest): number =>
    versionsOf(one)
      .filter(({ name }) => versionsOf(other).some((version) => version.name === name))
      .reduce((sum, version) => sum + fieldsIn(field(version, "schema.openAPIV3Schema"), true), 0);
  return size(crd, live) < size(live, crd);
}

/** The server refuses to drop a version in which objects may be stored. */
function withStoredVersions(crd: Manifest, live: Manifest): Manifest {
  const stored = (field(live, "status.storedVersions") ?? []) as unknown[];
  const own = versionsOf(crd);
  const dropped = versionsOf(live).filter(({ name }) => stored.includes(name) && !own.some((one) => one.name === name));
  if (dropped.length === 0) return crd;
  const versions = [...own, ...dropped.map((version) => ({ ...version, storage: false }))];
  return { ...crd, spec: { ...(crd.spec as object), versions } };
}

export interface Sharing {
  readonly owner: Owner;
  /** The addon's inventory before this run. */
  readonly before?: Inventory;
  declarerOf(key: string, holder: Owner): Promise<string | undefined>;
}

/** With the UID, since an object that was made anew may be of another revision. */
const contentHashOf = ({ object, live }: Observed): string => fingerprint([live?.metadata.uid, object]);

/** For the inventory. What is yet to be offered is empty, so a run that is cut short is made good by any later one. */
export function contentHashesOf(entries: readonly Observed[], only?: Inventory["shared"]): Inventory["shared"] {
  const recorded = (entry: Observed): string =>
    !only || only[entry.key] === contentHashOf(entry) ? contentHashOf(entry) : "";
  return entries.length > 0 ? Object.fromEntries(entries.map((entry) => [entry.key, recorded(entry)])) : undefined;
}

/** Another addon whose chart brings the object. */
export const sharerOf = (inventories: readonly Inventory[], key: string, owner: Owner): Owner | undefined =>
  inventories.find((other) => other.owner.id !== owner.id && other.shared?.[key] !== undefined)?.owner;

/** Whether the addon that the object names as its owner still declares it. */
async function isHeld(session: Session, key: string, holder: Owner, { owner, declarerOf }: Sharing): Promise<boolean> {
  const inventory = await readInventory(session, holder.id);
  if (!refersTo(inventory?.objects, key)) return false;
  return !isSameStack(holder, owner) || (await declarerOf(key, holder)) !== undefined;
}

/** Whether the CRD is as this addon left it, and nobody else is known to rely on it. */
async function isOursAlone(session: Session, key: string, live: Manifest, sharing: Sharing): Promise<boolean> {
  const wasBrought = Boolean(sharing.before?.shared?.[key]) || isOwnedBy(live, sharing.owner);
  const hasOtherWriter = listAt(live, "metadata.managedFields").some(
    (entry) => entry.manager !== FIELD_MANAGER && valueAt(entry, ["fieldsV1", "f:spec", "f:versions"]),
  );
  return wasBrought && !hasOtherWriter && !sharerOf(await listInventories(session, "all"), key, sharing.owner);
}

/** Why the cluster's revision has to stay. */
async function reasonToKeep(session: Session, entry: Observed, sharing: Sharing): Promise<string | undefined> {
  const { key, object, live } = entry;
  if (!live || live.metadata.deletionTimestamp) return undefined;
  const holder = ownerOf(live);
  if (holder && holder.id !== sharing.owner.id && (await isHeld(session, key, holder, sharing)))
    return `it belongs to ${describeOwner(live, sharing.owner)}`;
  // An older schema would drop fields from the objects of those who rely on the newer.
  if (typeOf(object) === CRD && isOlder(object, live) && !(await isOursAlone(session, key, live, sharing)))
    return "the cluster has a newer one, which others use";
  return undefined;
}

/** The object as it is sent. Its resource version fails the write if anyone else has written, or made it, since. */
function offerOf({ object, live: found }: Observed): Manifest {
  const live = found?.metadata.deletionTimestamp ? undefined : found;
  const offer = structuredClone(live && typeOf(object) === CRD ? withStoredVersions(object, live) : object);
  // A file in `crds/` is no template, so what it has here is a placeholder for an injector to fill in.
  const config = field(offer, CA_BUNDLE.replace(/\.\w+$/, "")) as { caBundle?: unknown } | undefined;
  if (config?.caBundle !== undefined && field(live, CA_BUNDLE)) config.caBundle = field(live, CA_BUNDLE);
  offer.metadata.resourceVersion = live?.metadata.resourceVersion ?? "1";
  if (!live || isUnowned(live)) offer.metadata.annotations = { ...offer.metadata.annotations, [SHARED]: "true" };
  return offer;
}

async function offer(session: Session, entry: Observed, sharing: Sharing): Promise<Applied> {
  const { key, object, live } = entry;
  const { owner, before } = sharing;
  const isLive = live !== undefined && !live.metadata.deletionTimestamp;
  const isOffered =
    before?.shared?.[key] === contentHashOf(entry) ||
    (isOwnedBy(live, owner) && hasSameRevision(live, stamped(object, owner)));
  const reason = isLive && isOffered ? undefined : await reasonToKeep(session, entry, sharing);
  if (reason && before?.shared?.[key]) session.operation.warn(`${key} is not updated: ${reason}.`);
  if (reason || (isLive && isOffered)) {
    return { ...entry, live: isOwnedBy(live, owner) ? await disown(session, entry) : live, written: false };
  }
  const current = { ...entry, live: isLive && ownerOf(live) ? await disown(session, entry) : live };
  return { ...entry, live: await writeObject(session, current, offerOf(current)), written: true };
}

/** Writes those that are missing, or that this addon brings for the first time or in a new revision. */
export async function applyShared(
  session: Session,
  entries: readonly Observed[],
  sharing: Sharing,
): Promise<Applied[]> {
  async function attempt(entry: Observed, left: number): Promise<Applied> {
    try {
      return await offer(session, entry, sharing);
    } catch (error) {
      // Best effort: if the object cannot be read either, the first error is the one to report.
      const [now = entry] = await observe(session, [entry.object]).catch(() => []);
      if (left === 0 || now.live?.metadata.resourceVersion === entry.live?.metadata.resourceVersion) throw error;
      return attempt(now, left - 1);
    }
  }
  const applied: Applied[] = [];
  await inParallel(entries, async (entry) => {
    applied.push(await attempt(entry, ATTEMPTS));
  });
  return applied;
}
