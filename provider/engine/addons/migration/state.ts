// What a state of release 0.1 lacks, or has in another form.
import { flag } from "../../spec/scalars.js";
import { CRD, type Manifest, typeOf } from "../manifest.js";
import { mapObjects, summarised, withSecretSchemas } from "../manifests/schemas.js";
import { objectsOf, type RenderedAddon } from "../state.js";

/**
 * As today's `render` would have left them, for comparing. Release 0.1 stored every schema. The verbs that write take
 * the state as it is, since the revisions on its objects are hashes of that.
 */
export function comparableObjects({ objects, secretPaths = [] }: RenderedAddon): RenderedAddon["objects"] {
  if (typeof objects !== "object") return objects;
  const secret = withSecretSchemas(secretPaths);
  return mapObjects(objects, (one, key) => (secret.has(key) ? one : summarised(one)));
}

/** Only a template can know what these labels say. */
const isTemplated = ({ metadata: { labels = {} } }: Manifest): boolean =>
  "helm.sh/chart" in labels || labels["app.kubernetes.io/managed-by"] === "Helm";

/** Release 0.1 did not record them. Any CRD that may be one is taken for one, which at worst leaves it in the cluster. */
export function sharedKeysOf(addon: Partial<RenderedAddon>): readonly string[] {
  if (addon.shared) return addon.shared;
  if (addon.args?.chart === undefined || flag.safeParse(addon.args.skipCrds).data) return [];
  return Object.entries(objectsOf(addon)).flatMap(([key, object]) =>
    typeOf(object) === CRD && !isTemplated(object) ? key : [],
  );
}

/** Release 0.1 did not record the default namespace. It is that of the objects in `before` that have moved `now`. */
export function formerNamespace(
  before: readonly Manifest[],
  now: readonly Manifest[],
  namespace: string,
): string | undefined {
  const key = ({ kind, metadata }: Manifest, at = metadata.namespace): string => `${kind} ${at}/${metadata.name}`;
  const [had, has] = [new Set(before.map((one) => key(one))), new Set(now.map((one) => key(one)))];
  const hasMoved = (one: Manifest): boolean =>
    !has.has(key(one)) && has.has(key(one, namespace)) && !had.has(key(one, namespace));
  return before.find(hasMoved)?.metadata.namespace;
}
