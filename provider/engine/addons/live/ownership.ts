import { PermanentError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import { listOfProblems } from "../../base/parallel.js";
import { quoted } from "../../base/shell-quoting.js";
import { kubectlArguments, listAt, type Manifest, refersTo } from "../manifest.js";
import { type Inventory, readInventory } from "./inventory.js";
import { type Observed, urlOf } from "./observe.js";
import type { Session } from "./session.js";

const OWNER = "pulumi-localcluster/owner";
const REVISION = "pulumi-localcluster/revision";
/** On what a chart's `crds/` folder has brought. Any addon may become its owner. */
export const SHARED = "pulumi-localcluster/shared";

/** Whose objects these are. Only `id` is compared: the rest is for people, and for moves within a stack. */
export interface Owner {
  /** The stack's random id and the addon's, with a dash between. */
  readonly id: string;
  /** `organization/project/stack`, or `cluster` for the addons in a cluster's own set. */
  readonly stack: string;
  readonly name: string;
}

/** What the other addons of the same program declare for this cluster. */
export interface OtherAddons {
  /** The declared objects of each addon, by its name. */
  readonly declared: readonly { name: string; objects: readonly Manifest[] }[];
  /** The addons whose arguments are not known yet. */
  readonly pending: readonly string[];
}

export const NO_OTHERS: OtherAddons = { declared: [], pending: [] };

const stackIdOf = ({ id }: Owner): string | undefined => /^([\da-f]{12})-[\da-f]{12}$/.exec(id)?.[1];

/** Whether the id is made from names alone, as in release 0.1. */
export const mayBeShared = ({ id }: Owner): boolean => /^[\da-f]{12}$/.test(id);

/** By their ids where both have one, and else by name. */
export const isSameStack = (a: Owner, b: Owner): boolean =>
  stackIdOf(a) && stackIdOf(b) ? stackIdOf(a) === stackIdOf(b) : a.stack === b.stack;

const markOf = ({ id, stack, name }: Owner): string => `${stack}:${name}#${id}`;

export function ownerOf(live: Manifest): Owner | undefined {
  const [, stack = "", name = "", id] = /^([^:]*):(.*)#([^#]+)$/s.exec(live.metadata.annotations?.[OWNER] ?? "") ?? [];
  return id === undefined ? undefined : { id, stack, name };
}

export const isOwnedBy = (live: Manifest | undefined, owner: Owner): live is Manifest =>
  live !== undefined && ownerOf(live)?.id === owner.id;

export const isUnowned = (live: Manifest): boolean => !ownerOf(live) && SHARED in (live.metadata.annotations ?? {});

/** Makes an object shared, and returns it. This fails if it has changed since it was observed. */
export async function disown({ client, signal }: Session, entry: Observed): Promise<Manifest> {
  const annotations = { [OWNER]: null, [REVISION]: null, [SHARED]: "true" };
  const metadata = { resourceVersion: entry.live?.metadata.resourceVersion, annotations };
  await client.merge(urlOf(entry), { metadata }, signal);
  return client.get<Manifest>(urlOf(entry), signal);
}

export const revisionOf = (object: Manifest, owner: Owner): string => fingerprint([owner.id, object]);

/** Our annotations. The revision shows later that a field was dropped, which the live object cannot. */
export const stampOf = (object: Manifest, owner: Owner): Record<string, string> => ({
  [OWNER]: markOf(owner),
  [REVISION]: revisionOf(object, owner),
});

/** The object as it is sent. */
export function stamped(object: Manifest, owner: Owner): Manifest {
  const annotations = { ...object.metadata.annotations, ...stampOf(object, owner) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export const hasSameRevision = (live: Manifest, sent: Manifest): boolean =>
  live.metadata.annotations?.[REVISION] === sent.metadata.annotations?.[REVISION];

export function describeOwner(live: Manifest, asker: Owner): string {
  const owner = ownerOf(live);
  if (owner?.stack === "cluster") return `"${owner.name}" in the cluster's addons`;
  if (owner?.stack === asker.stack)
    return `the addon "${owner.name}" of another stack that is called ${owner.stack} too`;
  if (owner) return `the addon "${owner.name}" of stack ${owner.stack}`;
  const release = live.metadata.annotations?.["meta.helm.sh/release-name"];
  if (release) return `the Helm release "${release}"`;
  const [parent] = live.metadata.ownerReferences ?? [];
  if (parent) return `${parent.kind} ${parent.name}`;
  const managers = new Set(listAt(live, "metadata.managedFields").map(({ manager }) => manager));
  return managers.size > 0 ? `whoever ran ${[...managers].join(" and ")}` : "someone outside Pulumi";
}

function conflict({ key, object }: Observed, holder: string, owner: Owner): string {
  const mark = quoted(`${OWNER}=${markOf(owner)}`);
  return `${key} belongs to ${holder}. Rename ours, delete theirs, or take it over: kubectl annotate --overwrite ${kubectlArguments(object)} ${mark}`;
}

/** Whether `owner` may have what `holder` lets go of. Two people's stacks can have one name, so that is not enough. */
function mayFollow(holder: Owner, inventory: Inventory | undefined, owner: Owner): boolean {
  if (isSameStack(holder, owner) && (stackIdOf(holder) !== undefined || holder.name !== owner.name)) return true;
  // What an earlier life of this stack has left.
  return holder.stack === owner.stack && (!inventory || inventory.restored === true);
}

/** Throws for objects that are someone else's. One that another addon of the stack has let go of is ours to take. */
export async function requireOwnership(
  session: Session,
  observed: readonly Observed[],
  owner: Owner,
  declarerOf: (key: string, holder: Owner) => Promise<string | undefined>,
): Promise<void> {
  const conflicts: string[] = [];
  const inventories = new Map<string, Inventory | undefined>();
  for (const entry of observed) {
    const { key, live } = entry;
    const holder = live && ownerOf(live);
    if (!live || holder?.id === owner.id || isUnowned(live)) continue;
    const isKin = holder && (holder.stack === owner.stack || isSameStack(holder, owner));
    if (isKin && !inventories.has(holder.id)) inventories.set(holder.id, await readInventory(session, holder.id));
    const inventory = holder && inventories.get(holder.id);
    if (!holder || !mayFollow(holder, inventory, owner)) {
      conflicts.push(conflict(entry, describeOwner(live, owner), owner));
    } else if (!refersTo(inventory?.retained, key)) {
      const declarer = await declarerOf(key, holder);
      if (declarer) conflicts.push(`${key} belongs to the addon "${declarer}". Declare it in only one of the two.`);
    }
  }
  if (conflicts.length > 0) throw new PermanentError(listOfProblems(conflicts));
}
