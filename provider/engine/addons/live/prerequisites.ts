// Whether the server would still refuse an object once the rest of the same `up` is done.
import { type ApiError, unlessForbidden } from "../../kubernetes/client.js";
import type { Addon } from "../addon.js";
import { isBuiltIn } from "../built-in-kinds.js";
import { CRD, field, groupOf, keyOf, type Manifest, typeOf } from "../manifest.js";
import { withSchemas } from "../manifests/schemas.js";
import { observe } from "./observe.js";
import { hasSameRevision, ownerOf, stamped } from "./ownership.js";
import type { Session } from "./session.js";

export interface Refusal {
  readonly object: Manifest;
  /** Absent when the cluster does not serve the kind. */
  readonly error?: ApiError;
  readonly text: string;
}

const BY_WEBHOOK = /admission webhook/;
const BY_POLICY = /AdmissionPolicy '(.*?)'/;
const TAKEN = /already allocated/;
const POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";

/** The object cannot be decoded, or is not valid. */
export const isAboutTheObjectAlone = ({ status, message }: ApiError): boolean =>
  [400, 413, 422, 500].includes(status) && ![BY_WEBHOOK, BY_POLICY, TAKEN].some((words) => words.test(message));

/** By the words of a refusal, the kinds that have a say in it. */
const KINDS_BEHIND: [words: RegExp, kinds: RegExp][] = [
  // Nothing tells what a webhook looks at.
  [BY_WEBHOOK, /./],
  [/quota/i, /./],
  [/service ?account/i, /^(ServiceAccount|Secret)$/],
  [/PriorityClass|RuntimeClass|IngressClass|storageclass/i, /Class$/],
  [/User "|rbac\.authorization/, /Role(Binding)?$/],
  [/usage per|limit to request/, /^LimitRange$/],
  [BY_POLICY, /AdmissionPolicy/],
  [TAKEN, /^Service$/],
];

function defines(other: Manifest, object: Manifest): boolean {
  if (typeOf(other) !== CRD && other.kind !== "APIService") return false;
  const isOfKind = other.kind === "APIService" || field(other, "spec.names.kind") === object.kind;
  return isOfKind && field(other, "spec.group") === groupOf(object.apiVersion);
}

const isMutator = ({ kind }: Manifest): boolean => /^Mutating(Webhook|Admission)/.test(kind);

/** Picks the objects whose change could end the refusal. */
async function bearingOn(session: Session, { object, error }: Refusal): Promise<(other: Manifest) => boolean> {
  // An operator may make its own CRDs when it starts.
  if (!error)
    return (other) => defines(other, object) || /^(Deployment|(Stateful|Daemon)Set|Job|Pod)$/.test(other.kind);
  if (isAboutTheObjectAlone(error)) return (other) => defines(other, object) || isMutator(other);
  const [, name] = BY_POLICY.exec(error.message) ?? [];
  const path = name && `${POLICIES}/${encodeURIComponent(name)}`;
  const policy = path && (await session.client.find(path, session.signal).catch(unlessForbidden));
  const kinds = KINDS_BEHIND.filter(([words]) => words.test(error.message)).map(([, kind]) => kind);
  return (other) =>
    keyOf(other) !== keyOf(object) &&
    (keyOf(other) === `Namespace ${object.metadata.namespace}` ||
      other.kind === field(policy, "spec.paramKind.kind") ||
      isMutator(other) ||
      kinds.some((kind) => kind.test(other.kind)));
}

export interface Previewed extends Addon {
  /** It waits for other resources, which may make anything that it needs. */
  readonly hasDependencies: boolean;
}

/** `own` are the objects that the addon itself is about to write. */
export async function mayLift(session: Session, refusal: Refusal, addon: Previewed, own: Manifest[]): Promise<boolean> {
  const { object, error } = refusal;
  if (isBuiltIn(object.apiVersion) && (!error || isAboutTheObjectAlone(error))) return false;
  const bears = await bearingOn(session, refusal);
  if (addon.hasDependencies || own.some(bears)) return true;
  const { declared = [], pending = [] } = (await addon.others?.()) ?? {};
  if (pending.length > 0) return true;
  const theirs = await observe(session, declared.flatMap(({ objects }) => objects).filter(bears));
  return theirs.some(({ object: other, live }) => {
    const owner = live && ownerOf(live);
    return !owner || !hasSameRevision(live, stamped(withSchemas(other), owner));
  });
}
