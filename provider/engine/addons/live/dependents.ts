// Deleting a Namespace or a CRD deletes all that it holds, whoever made it.

import { inParallel } from "../../base/parallel.js";
import { hasStatus } from "../../kubernetes/client.js";
import { pathOf, type ServedKind } from "../../kubernetes/discovery.js";
import { CRD, field, keyOf, listAt, type Manifest, typeOf } from "../manifest.js";
import type { Owner } from "../owner.js";
import { Ancestry } from "./ancestry.js";
import { isOwnedBy } from "./ownership.js";
import type { Session } from "./session.js";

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

/** An object that is still in `container`. What is going, or descends from `owner`'s objects alone, does not count. */
export async function dependentOf(session: Session, container: Manifest, owner: Owner): Promise<string | undefined> {
  const namespace = typeOf(container) === CRD ? undefined : container.metadata.name;
  const ancestry = new Ancestry(session);

  async function isDependent(object: Manifest, descendants: readonly Manifest[] = []): Promise<boolean> {
    if (object.metadata.deletionTimestamp || AUTOMATIC.test(keyOf(object))) return false;
    if (!object.metadata.ownerReferences?.length || descendants.includes(object)) return true;
    // With no owner left, the garbage collector is about to take it.
    for (const parent of await ancestry.ownersOf(object)) {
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
