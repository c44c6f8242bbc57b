// Turns documents into normalised objects, so that two spellings of one object compare equal.

import { InputError } from "../../base/errors.js";
import { isRecord, UNKNOWN } from "../../base/unknown.js";
import { isBuiltIn, isNamespaced } from "../built-in-kinds.js";
import { CRD, definedType, field, keyOf, type Manifest, type Manifests, typeOf } from "../manifest.js";
import type { Document } from "./documents.js";
import { LIMITS, TOO_MANY, TOO_MUCH } from "./limits.js";
import { toPlainJson } from "./plain-json.js";

export interface Declared {
  readonly origin: string;
  readonly object: Manifest;
}

/** Which objects there are depends on a value that the preview does not have. */
export class NotYetKnown extends Error {}

/** Set by the API server. The output of `kubectl get` has them, and could not be applied with them. */
const SERVER_METADATA = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

function problemWith(value: unknown): string | undefined {
  if (!isRecord(value)) return "not a Kubernetes object: it needs apiVersion, kind and metadata.name.";
  if (value.kind === "Kustomization" && String(value.apiVersion ?? "kustomize.config").startsWith("kustomize.config")) {
    return "a kustomization is not an object. Give the output of `kubectl kustomize`.";
  }
  for (const path of ["apiVersion", "kind", "metadata.name", "metadata.namespace"]) {
    const part = field(value, path) ?? "";
    if (part === UNKNOWN) throw new NotYetKnown();
    if (typeof part !== "string") return `${path} must be a string. Quote it.`;
    if (part === "" && path !== "metadata.namespace") return `the object has no ${path}.`;
    // Each becomes part of a URL.
    if (path === "apiVersion" ? !/^(\w[\w.-]*\/)?\w+$/.test(part) : /[/%]|^\.\.?$/.test(part)) {
      return `${path} is not valid.`;
    }
  }
  for (const path of ["metadata.labels", "metadata.annotations"]) {
    const map = field(value, path) ?? {};
    if (map === UNKNOWN) continue;
    if (!isRecord(map)) return `${path} must map names to strings.`;
    const wrong = Object.keys(map).find((name) => map[name] !== null && typeof map[name] !== "string");
    if (wrong) return `${path}["${wrong}"] must be a string. Quote it.`;
  }
  return undefined;
}

/** The server never removes a key that was written as `stringData`, and never shows one. */
function foldStringData(secret: Manifest, origin: string): void {
  if (!isRecord(secret.stringData) || !isRecord(secret.data ?? {})) return;
  const encoded = Object.entries(secret.stringData).map(([key, value]) => {
    const text = value ?? "";
    if (typeof text !== "string") throw new InputError([`${origin}: stringData["${key}"] must be a string. Quote it.`]);
    return [key, text === UNKNOWN ? text : Buffer.from(text).toString("base64")];
  });
  secret.data = { ...(secret.data as object), ...Object.fromEntries(encoded) };
  delete secret.stringData;
}

function normalise(object: Manifest, origin: string): Manifest {
  for (const name of SERVER_METADATA) Reflect.deleteProperty(object.metadata, name);
  if (isBuiltIn(object.apiVersion)) delete object.status;
  if (typeOf(object) === CRD) delete object.metadata.namespace;
  if (typeOf(object) === "Secret") foldStringData(object, origin);
  return object;
}

/** The items of a list, which take its version and kind when they have none. Nothing for any other value. */
function itemsOf(value: unknown): unknown[] | undefined {
  if (!isRecord(value) || typeof value.kind !== "string" || !value.kind.endsWith("List")) return undefined;
  if (value.items === UNKNOWN) throw new NotYetKnown();
  if (!Array.isArray(value.items)) return value.kind === "List" || value.items === null ? [] : undefined;
  const inherited = { apiVersion: value.apiVersion, kind: value.kind.slice(0, -"List".length) };
  return value.items.map((item) => (isRecord(item) && !item.kind ? { ...item, ...inherited } : item));
}

/** What counts towards the limits so far, with aliases expanded. */
export class Totals {
  objects = 0;
  bytes = 0;
}

/** Checks and copies the objects in `documents`. */
export function objectsIn(documents: readonly Document[], totals = new Totals()): Declared[] {
  const declared: Declared[] = [];

  function add({ origin, value }: Document, depth: number): void {
    const refuse = (reason: string): never => {
      throw new InputError([`${origin}: ${reason}`]);
    };
    if (value === UNKNOWN) throw new NotYetKnown();
    if (++totals.objects > LIMITS.objects) refuse(TOO_MANY);
    const items = itemsOf(value);
    if (items) {
      if (depth > 10) refuse("lists are nested too deep.");
      for (const [index, item] of items.entries()) add({ origin: `${origin} items[${index}]`, value: item }, depth + 1);
      return;
    }
    const copy = toPlainJson(value, origin, field(value, "kind") === "CustomResourceDefinition");
    totals.bytes += copy.bytes;
    if (totals.bytes > LIMITS.totalBytes) refuse(TOO_MUCH);
    const problem = problemWith(copy.value);
    if (problem) refuse(problem);
    declared.push({ origin, object: normalise(copy.value as Manifest, origin) });
  }

  for (const document of documents) add(document, 0);
  return declared;
}

/** Gives a namespace to the objects that need one, and takes it from the others. An unknown kind gets one. */
export function placeInNamespace(objects: readonly Manifest[], namespace: string): void {
  const crds = objects.filter((object) => typeOf(object) === CRD);
  const scopes = new Map(crds.map((crd) => [definedType(crd), field(crd, "spec.scope") !== "Cluster"]));
  for (const object of objects) {
    const namespaced = isNamespaced(object.apiVersion, object.kind) ?? scopes.get(typeOf(object)) ?? true;
    if (namespaced) object.metadata.namespace ||= namespace;
    else delete object.metadata.namespace;
  }
}

export function byUniqueKey(declared: readonly Declared[], key: (object: Manifest) => string = keyOf): Manifests {
  const objects: Manifests = {};
  for (const { origin, object } of declared) {
    const earlier = objects[key(object)];
    if (earlier) {
      const first = declared.find((entry) => entry.object === earlier)?.origin;
      throw new InputError([`${keyOf(object)} is declared twice: at ${first} and at ${origin}. Remove one.`]);
    }
    objects[key(object)] = object;
  }
  return objects;
}
