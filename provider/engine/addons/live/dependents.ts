// What a deletion would take with it: claims, and all that a Namespace or a CRD holds, whoever made it.

import { memoize } from "../../base/memoize.js";
import { inParallel } from "../../base/parallel.js";
import { hasStatus, type OwnerReference, unlessForbidden } from "../../kubernetes/client.js";
import { pathOf, type ServedKind } from "../../kubernetes/discovery.js";
import { deletesItsClaims } from "../immutable.js";
import { CRD, definedType, field, keyOf, listAt, type Manifest, typeOf } from "../manifest.js";
import type { Owner } from "../owner.js";
import { isOwnedBy } from "./ownership.js";
import type { Session } from "./session.js";

/** Gives an object's owners that exist. It remembers those that it has read, so it serves one decision and not a run. */
function ownerFinder({ client, discovery, signal }: Session): (object: Manifest) => Promise<Manifest[]> {
  async function read({ apiVersion, kind, name, uid }: OwnerReference, namespace?: string): Promise<Manifest[]> {
    const served = await discovery.findInAnyVersion(apiVersion, kind);
    const found = served && (await client.find<Manifest>(pathOf(served, namespace, name), signal));
    return found && found.metadata?.uid === uid ? [found] : [];
  }
  const readOnce = memoize(read, ({ uid }) => uid);
  return async ({ metadata: { namespace, ownerReferences = [] } }) =>
    (await Promise.all(ownerReferences.map((reference) => readOnce(reference, namespace)))).flat();
}

const CLAIM = "PersistentVolumeClaim";

export const isStorage = (object: { apiVersion: string; kind: string }): boolean =>
  [CLAIM, "PersistentVolume"].includes(typeOf(object));

export interface Loss {
  /** The claim or the volume. */
  readonly key: string;
  readonly isBound: boolean;
}

const UNSEEN: Loss = { key: "claims that these credentials cannot list", isBound: true };

const lossOf = (storage: Manifest): Loss => ({
  key: keyOf(storage),
  isBound: ["Bound", "Released", "Lost"].includes(String(field(storage, "status.phase"))),
});

/** An ephemeral volume's claim is meant to go with its pod. */
const isLasting = ({ metadata }: Manifest): boolean =>
  !metadata.deletionTimestamp && !metadata.ownerReferences?.some((owner) => typeOf(owner) === "Pod");

/** What goes with `live`: itself, the claims in a Namespace, or those that the garbage collector would follow it to. */
export type LossFinder = (live: Manifest) => Promise<Loss[]>;

/** It sees the cluster's claims as they are at one moment. */
export function lossFinder(session: Session): LossFinder {
  const ownersOf = ownerFinder(session);
  const claimsIn = memoize(async (namespace: string | undefined) => {
    const path = `/api/v1${namespace ? `/namespaces/${namespace}` : ""}/persistentvolumeclaims`;
    const items = await session.client.list<Manifest>(path, session.signal).catch(unlessForbidden);
    return items?.filter(isLasting).map((item) => ({ ...item, apiVersion: "v1", kind: CLAIM }));
  });

  async function ancestorsOf(claim: Manifest): Promise<OwnerReference[]> {
    const line = new Set([claim]);
    for (const object of line) {
      for (const owner of (await ownersOf(object).catch(unlessForbidden)) ?? []) line.add(owner);
    }
    return [...line].flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  }

  return async (live) => {
    if (isStorage(live)) return [lossOf(live)];
    const isNamespace = typeOf(live) === "Namespace";
    const claims = await claimsIn(isNamespace ? live.metadata.name : live.metadata.namespace);
    if (!claims) return isNamespace || deletesItsClaims(live) ? [UNSEEN] : [];
    const goes = (owner: OwnerReference): boolean =>
      owner.uid === live.metadata.uid || (typeOf(live) === CRD && typeOf(owner) === definedType(live));
    const losses: Loss[] = [];
    for (const claim of claims) if (isNamespace || (await ancestorsOf(claim)).some(goes)) losses.push(lossOf(claim));
    return losses;
  };
}

/** The cluster and its controllers make these by themselves, and nobody misses them. */
const AUTOMATIC =
  /^(ServiceAccount .*\/default|ConfigMap .*\/kube-root-ca\.crt|(Event(\.events\.k8s\.io)?|Endpoints|Lease\.coordination\.k8s\.io) .*)$/;

async function kindsIn({ discovery }: Session, container: Manifest): Promise<ServedKind[]> {
  if (typeOf(container) !== CRD) {
    return (await discovery.all()).filter((served) => served.namespaced && served.verbs.includes("delete"));
  }
  const version = listAt(container, "spec.versions").find(({ served }) => served)?.name;
  const apiVersion = `${field(container, "spec.group")}/${version}`;
  const served = await discovery.find(apiVersion, String(field(container, "spec.names.kind")));
  return served ? [served] : [];
}

/** An object still in a Namespace or a CRD. What is going, or descends from `owner`'s objects alone, does not count. */
export async function dependentOf(session: Session, container: Manifest, owner: Owner): Promise<string | undefined> {
  const namespace = typeOf(container) === CRD ? undefined : container.metadata.name;
  const ownersOf = ownerFinder(session);

  async function isDependent(object: Manifest, descendants: readonly Manifest[] = []): Promise<boolean> {
    if (object.metadata.deletionTimestamp || AUTOMATIC.test(keyOf(object))) return false;
    if (!object.metadata.ownerReferences?.length || descendants.includes(object)) return true;
    // With no owner left, the garbage collector is about to take it.
    for (const parent of await ownersOf(object)) {
      if (!isOwnedBy(parent, owner) && (await isDependent(parent, [...descendants, object]))) return true;
    }
    return false;
  }

  let dependent: string | undefined;
  try {
    await inParallel(await kindsIn(session, container), async (served) => {
      const page = await session.client.find<{ items: Manifest[] }>(pathOf(served, namespace), session.signal);
      for (const { metadata } of page?.items ?? []) {
        const object = { apiVersion: served.apiVersion, kind: served.kind, metadata };
        if (!dependent && (await isDependent(object))) dependent ??= keyOf(object);
      }
    });
  } catch (error) {
    session.signal.throwIfAborted();
    return hasStatus(error, 404) ? dependent : "objects that cannot be listed";
  }
  return dependent;
}
