import { PermanentError } from "../../errors.js";
import { fingerprint } from "../../fingerprint.js";
import { listOfProblems } from "../../parallel.js";
import { quoted } from "../../shell-quoting.js";
import { listAt, type Manifest, typeOf } from "../manifest.js";
import type { Observed } from "./observe.js";

const OWNER = "pulumi-localcluster/owner";
const REVISION = "pulumi-localcluster/revision";

/** Whose objects these are. Only `id` is compared: the rest is for people, and for moves within a stack. */
export interface Owner {
  readonly id: string;
  /** `organization/project/stack`, or `cluster` for the addons in a cluster's own set. */
  readonly stack: string;
  readonly name: string;
}

/** What the other addons of the same program declare for this cluster. */
export interface Claims {
  /** The declared objects of each addon, by its name. */
  readonly declared: readonly { name: string; objects: readonly Manifest[] }[];
  /** The addons whose arguments are not known yet. */
  readonly pending: readonly string[];
}

export const NO_CLAIMS: Claims = { declared: [], pending: [] };

const markOf = ({ id, stack, name }: Owner): string => `${stack}:${name}#${id}`;

export function ownerOf(live: Manifest): Owner | undefined {
  const [, stack = "", name = "", id] = /^([^:]*):(.*)#([^#]+)$/s.exec(live.metadata.annotations?.[OWNER] ?? "") ?? [];
  return id === undefined ? undefined : { id, stack, name };
}

export const isOwnedBy = (live: Manifest | undefined, owner: Owner): live is Manifest =>
  live !== undefined && ownerOf(live)?.id === owner.id;

export const revisionOf = (object: Manifest, owner: Owner): string => fingerprint([owner.id, object]);

/** The object as it is sent. Its revision shows later that a field was dropped, which the live object cannot. */
export function stamped(object: Manifest, owner: Owner): Manifest {
  const { [OWNER]: _, [REVISION]: __, ...own } = object.metadata.annotations ?? {};
  const annotations = { ...own, [OWNER]: markOf(owner), [REVISION]: revisionOf(object, owner) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export const hasSameRevision = (live: Manifest, sent: Manifest): boolean =>
  live.metadata.annotations?.[REVISION] === sent.metadata.annotations?.[REVISION];

function describeOwner(live: Manifest): string {
  const owner = ownerOf(live);
  if (owner?.stack === "cluster") return `"${owner.name}" in the cluster's addons`;
  if (owner) return `the addon "${owner.name}" of stack ${owner.stack}`;
  const release = live.metadata.annotations?.["meta.helm.sh/release-name"];
  if (release) return `the Helm release "${release}"`;
  const [parent] = live.metadata.ownerReferences ?? [];
  if (parent) return `${parent.kind} ${parent.name}`;
  const managers = new Set(listAt(live, "metadata.managedFields").map(({ manager }) => manager));
  return managers.size > 0 ? `whoever ran ${[...managers].join(" and ")}` : "someone outside Pulumi";
}

function conflict({ key, object }: Observed, holder: string, owner: Owner): string {
  const { namespace, name } = object.metadata;
  const target = `${namespace ? `-n ${namespace} ` : ""}${typeOf(object).toLowerCase()} ${name}`;
  const mark = quoted(`${OWNER}=${markOf(owner)}`);
  return `${key} belongs to ${holder}. Rename ours, delete theirs, or take it over: kubectl annotate --overwrite ${target} ${mark}`;
}

/** Throws for objects that are someone else's. One that another addon of the stack has let go of is ours to take. */
export async function requireOwnership(
  observed: readonly Observed[],
  owner: Owner,
  claimantOf: (key: string, holder: Owner) => Promise<string | undefined>,
): Promise<void> {
  const conflicts: string[] = [];
  for (const entry of observed) {
    const { key, live } = entry;
    const holder = live && ownerOf(live);
    if (!live || holder?.id === owner.id) continue;
    if (holder?.stack !== owner.stack) conflicts.push(conflict(entry, describeOwner(live), owner));
    else {
      const claimant = await claimantOf(key, holder);
      if (claimant) conflicts.push(`${key} belongs to the addon "${claimant}". Declare it in only one of the two.`);
    }
  }
  if (conflicts.length > 0) throw new PermanentError(listOfProblems(conflicts));
}
