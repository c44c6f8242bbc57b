// A ConfigMap lists what an addon may have made. It is written before the objects, so a killed run loses none.
import { gunzipSync, gzipSync } from "node:zlib";
import { hasStatus } from "../../kubernetes/client.js";
import type { ObjectReference } from "../manifest.js";
import type { Owner } from "./ownership.js";
import type { Session } from "./session.js";

const LABEL = "pulumi-localcluster/inventory";
const HOME = "kube-system";

export interface Inventory {
  readonly owner: Owner;
  readonly objects: readonly ObjectReference[];
  /** What the hooks leave behind. */
  readonly hooks: readonly ObjectReference[];
  /** Made for `createNamespace`. Others may have moved in since. */
  readonly namespaces: readonly string[];
  /** Kept for charts with hooks: the revision whose hooks have all run, or empty while none is installed. */
  readonly released?: string;
  /** The revisions of the Jobs that have been started, and that delete themselves. */
  readonly fleeting?: readonly string[];
}

interface Stored {
  binaryData: { "inventory.json.gz": string };
}

const collection = (namespace: string): string => `/api/v1/namespaces/${namespace}/configmaps`;
const nameOf = (id: string): string => `localcluster-addon-${id}`;

const decode = ({ binaryData }: Stored): Inventory =>
  JSON.parse(gunzipSync(Buffer.from(binaryData["inventory.json.gz"], "base64")).toString()) as Inventory;

/** Credentials that are confined to one namespace keep their inventories there. */
async function atHome<T>(session: Session, task: (namespace: string) => Promise<T>): Promise<T> {
  try {
    return await task(HOME);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return task(session.namespace);
  }
}

export async function readInventory(session: Session, id: string): Promise<Inventory | undefined> {
  const find = (namespace: string): Promise<Stored | undefined> =>
    session.client.find<Stored>(`${collection(namespace)}/${nameOf(id)}`, session.signal);
  const stored = await atHome(session, find);
  if (stored) return decode(stored);
  // Credentials may be allowed to read where they cannot write.
  const own = await find(session.namespace).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
  });
  return own ? decode(own) : undefined;
}

export async function listInventories(session: Session, which: "cluster" | "all"): Promise<Inventory[]> {
  const query = `?labelSelector=${encodeURIComponent(which === "all" ? LABEL : `${LABEL}=cluster`)}`;
  const stored = await atHome(session, (home) => session.client.list<Stored>(collection(home) + query, session.signal));
  return stored.map(decode);
}

export async function writeInventory(session: Session, inventory: Inventory): Promise<void> {
  const name = nameOf(inventory.owner.id);
  const body = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, labels: { [LABEL]: inventory.owner.stack === "cluster" ? "cluster" : "resource" } },
    data: { addon: inventory.owner.name, stack: inventory.owner.stack },
    binaryData: { "inventory.json.gz": gzipSync(JSON.stringify(inventory)).toString("base64") },
  };
  await atHome(session, (home) => session.client.apply(`${collection(home)}/${name}`, body, session.signal));
}

export async function deleteInventory(session: Session, id: string): Promise<void> {
  await atHome(session, (home) => session.client.remove(`${collection(home)}/${nameOf(id)}`, session.signal));
}
