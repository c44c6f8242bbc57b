// A rendered addon holds summaries of its large CRD schemas.
import type { Path } from "../base/unknown.js";
import type { Manifests } from "./manifest.js";
import type { Digests, ParsedCrds } from "./manifests/read.js";
import { mapObjects, mapSchemas, summarised, touchesSchema, versionsOf, withSchemas } from "./manifests/schemas.js";
import type { Rendered } from "./render.js";

/** A schema with a secret stays as it is: a digest would let the secret be guessed, and messages have to hide it. */
export const withSecretSchemas = (secretPaths: readonly Path[]): Set<unknown> =>
  new Set(secretPaths.flatMap(([group, key, ...path]) => (group === "objects" && touchesSchema(path) ? [key] : [])));

/** The `previous` objects, with each schema that `desired` still has as it is in `full`, so that it is no edit. */
export function withSchemasOf(full: Manifests, desired: Manifests, previous: Manifests): Manifests {
  return mapObjects(previous, (object, key) =>
    mapSchemas(object, (schema) => {
      const [light = [], complete = []] = [desired[key], full[key]].map((one) => one && versionsOf(one));
      return complete[light.findIndex((version) => version.schema === schema)]?.schema ?? schema;
    }),
  );
}

/** What of a rendering is stored. Hooks keep their schemas, since `destroy` runs some from the state alone. */
export function toStore(
  { objects, hooks, secretPaths }: Rendered,
  parsed: ParsedCrds,
): { objects: Manifests; hooks: Manifests; digests: Digests } {
  const full = withSecretSchemas(secretPaths);
  const light = mapObjects(objects, (one, key) => (full.has(key) ? withSchemas(one) : summarised(one)));
  const secret = new Set(secretPaths.map(([, key]) => key));
  const open = Object.fromEntries(Object.entries(light).filter(([key]) => !secret.has(key)));
  return { objects: light, hooks: mapObjects(hooks, withSchemas), digests: parsed.digestsFor(open) };
}
