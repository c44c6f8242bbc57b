import { quoted } from "../base/shell-quoting.js";
import { isRecord, valueAt } from "../base/unknown.js";
import type { ObjectMeta } from "../kubernetes/client.js";

/** A Kubernetes object as plain JSON. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: unknown;
}

/** Objects by their `keyOf`. */
export type Manifests = Record<string, Manifest>;

/** Names one object in a cluster. */
export interface ObjectReference {
  apiVersion: string;
  kind: string;
  /** Absent for an object that belongs to no namespace. */
  namespace?: string;
  name: string;
}

export const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));

/** `Deployment.apps`, or `Service` in the core group. An object keeps its type from one version to the next. */
export function typeOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return apiVersion.includes("/") ? `${kind}.${groupOf(apiVersion)}` : kind;
}

export function referenceTo({ apiVersion, kind, metadata: { namespace, name } }: Manifest): ObjectReference {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** An object with nothing in it but its name. */
export function stubOf({ apiVersion, kind, namespace, name }: ObjectReference): Manifest {
  return { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } };
}

/** An object's identity, which is also its name in previews and messages: `Deployment.apps default/web`. */
export function keyOf(object: Manifest): string {
  const { namespace, name } = object.metadata;
  return `${typeOf(object)} ${namespace ? `${namespace}/` : ""}${name}`;
}

export const refersTo = (references: readonly ObjectReference[] | undefined, key: string): boolean =>
  (references ?? []).some((reference) => keyOf(stubOf(reference)) === key);

/** How kubectl is told of an object: `-n default deployment.apps web`. */
export function kubectlArguments(object: Manifest): string {
  const { namespace, name } = object.metadata;
  const words = [...(namespace ? ["-n", namespace] : []), typeOf(object).toLowerCase(), name];
  return words.map((word) => (/^[\w.:-]+$/.test(word) ? word : quoted(word))).join(" ");
}

/** For progress lines. */
export const countOfObjects = (count: number): string => `${count} ${count === 1 ? "object" : "objects"}`;

export const namespaceNamed = (name: string): ObjectReference => ({ apiVersion: "v1", kind: "Namespace", name });

export const byKey = (objects: readonly Manifest[]): Manifests =>
  Object.fromEntries(objects.map((object) => [keyOf(object), object]));

export const manifestsOf = (entries: readonly { object: Manifest }[]): Manifest[] =>
  entries.map(({ object }) => object);

/** The value at a dotted path, such as `spec.replicas`. */
export const field = (object: unknown, path: string): unknown => valueAt(object, path.split("."));

/** The objects in the list at a dotted path. */
export function listAt(object: unknown, path: string): Record<string, unknown>[] {
  const list = field(object, path);
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";

/** The type of the objects that a CustomResourceDefinition defines. */
export const definedType = (crd: Manifest): string => `${field(crd, "spec.names.kind")}.${field(crd, "spec.group")}`;

/** A Namespace or a CRD: deleting it deletes other objects too. */
export const isFoundation = (object: { apiVersion: string; kind: string }): boolean =>
  [CRD, "Namespace"].includes(typeOf(object));

/** Whether the object is a Job that the cluster deletes once it has finished. */
export const deletesItself = (object: Manifest): boolean => field(object, "spec.ttlSecondsAfterFinished") !== undefined;
