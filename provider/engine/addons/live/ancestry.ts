// Follows owner references upwards, as the garbage collector follows them downwards.
import type { OwnerReference } from "../../kubernetes/client.js";
import { pathOf } from "../../kubernetes/discovery.js";
import type { Manifest } from "../manifest.js";
import type { Session } from "./session.js";

/** Remembers the owners that it has read, so it serves one decision and not a whole run. */
export class Ancestry {
  readonly #owners = new Map<string, Promise<Manifest | undefined>>();

  constructor(private readonly session: Session) {}

  async #read({ apiVersion, kind, name, uid }: OwnerReference, namespace?: string): Promise<Manifest | undefined> {
    const { client, discovery, signal } = this.session;
    const served = await discovery.findInAnyVersion(apiVersion, kind);
    const found = served && (await client.find<Manifest>(pathOf(served, namespace, name), signal));
    return found?.metadata?.uid === uid ? found : undefined;
  }

  /** The owners that exist. */
  async ownersOf({ metadata: { namespace, ownerReferences = [] } }: Manifest): Promise<Manifest[]> {
    const owners = ownerReferences.map((reference) => {
      if (!this.#owners.has(reference.uid)) this.#owners.set(reference.uid, this.#read(reference, namespace));
      return this.#owners.get(reference.uid);
    });
    return (await Promise.all(owners)).filter((owner) => owner !== undefined);
  }
}
