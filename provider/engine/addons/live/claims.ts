// Which PersistentVolumeClaims a deletion would take with it.
import { type OwnerReference, unlessForbidden } from "../../kubernetes/client.js";
import { CRD, definedType, field, keyOf, type Manifest, typeOf } from "../manifest.js";
import { Ancestry } from "./ancestry.js";
import type { Session } from "./session.js";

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

/** A view of a cluster's claims at one moment. */
export class Claims {
  readonly #lists = new Map<string, Promise<Manifest[] | undefined>>();
  readonly #ancestry: Ancestry;

  constructor(private readonly session: Session) {
    this.#ancestry = new Ancestry(session);
  }

  #in(namespace: string | undefined): Promise<Manifest[] | undefined> {
    const path = `/api/v1${namespace ? `/namespaces/${namespace}` : ""}/persistentvolumeclaims`;
    const list =
      this.#lists.get(path) ??
      this.session.client
        .list<Manifest>(path, this.session.signal)
        .then((items) => items.filter(isLasting).map((item) => ({ ...item, apiVersion: "v1", kind: CLAIM })))
        .catch(unlessForbidden);
    this.#lists.set(path, list);
    return list;
  }

  async #ancestorsOf(claim: Manifest): Promise<OwnerReference[]> {
    const line = new Set([claim]);
    for (const object of line) {
      for (const owner of (await this.#ancestry.ownersOf(object).catch(unlessForbidden)) ?? []) line.add(owner);
    }
    return [...line].flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  }

  /** What goes with `live`: itself, the claims in a Namespace, or those that the garbage collector would follow it to. */
  async lostWith(live: Manifest): Promise<Loss[]> {
    if (isStorage(live)) return [lossOf(live)];
    const isNamespace = typeOf(live) === "Namespace";
    const claims = await this.#in(isNamespace ? live.metadata.name : live.metadata.namespace);
    if (!claims) {
      const ownsClaims = field(live, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted") === "Delete";
      return isNamespace || ownsClaims ? [UNSEEN] : [];
    }
    const goes = (owner: OwnerReference): boolean =>
      owner.uid === live.metadata.uid || (typeOf(live) === CRD && typeOf(owner) === definedType(live));
    const losses: Loss[] = [];
    for (const claim of claims) {
      if (isNamespace || (claim.metadata.ownerReferences && (await this.#ancestorsOf(claim)).some(goes))) {
        losses.push(lossOf(claim));
      }
    }
    return losses;
  }
}
