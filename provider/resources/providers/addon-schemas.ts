// An addon's inputs and state hold summaries of its large CRD schemas.

import type { Manifests } from "../../engine/addons/manifest.js";
import { type Digests, ParsedCrds } from "../../engine/addons/manifests/read.js";
import {
  mapObjects,
  mapSchemas,
  summarised,
  touchesSchema,
  versionsOf,
  withSchemas,
} from "../../engine/addons/manifests/schemas.js";
import type { Rendered } from "../../engine/addons/render.js";
import type { StoredSchemas } from "../../engine/addons/stored-schemas.js";
import { isRecord, type Path } from "../../engine/base/unknown.js";
import type { Props } from "../provider.js";
import { objectsIn } from "./addon-secrets.js";

/** A schema with a secret stays whole: a digest would let the secret be guessed, and messages have to hide it. */
const withSecretSchemas = (secretPaths: readonly Path[]): Set<unknown> =>
  new Set(secretPaths.flatMap(([group, key, ...path]) => (group === "objects" && touchesSchema(path) ? [key] : [])));

/** Old inputs or a state as today's `check` would have left them. Earlier releases stored every schema. */
export function withSummaries(props: Props): Props {
  if (!isRecord(props.objects)) return props;
  const secret = withSecretSchemas((props.__secretPaths ?? []) as Path[]);
  return { ...props, objects: mapObjects(objectsIn(props), (one, key) => (secret.has(key) ? one : summarised(one))) };
}

/** The state's objects, with each schema that the `inputs` still have as it is in `whole`, so that it is no edit. */
export function withSchemasOf(whole: Manifests, inputs: Props, state: Props): Manifests {
  return mapObjects(objectsIn(state), (object, key) =>
    mapSchemas(object, (schema) => {
      const [light = [], full = []] = [objectsIn(inputs)[key], whole[key]].map((one) => one && versionsOf(one));
      return full[light.findIndex((version) => version.schema === schema)]?.schema ?? schema;
    }),
  );
}

export const parsedIn = (olds: Props): ParsedCrds =>
  new ParsedCrds(olds.__digests as Digests | undefined, objectsIn(olds));

export const storedSchemasIn = (state: Props): StoredSchemas => (state.__storedSchemas ?? {}) as StoredSchemas;

/** What of a rendering is stored. Hooks stay whole, since `delete` runs some from the state alone. */
export function toStore(
  { objects, hooks, secretPaths }: Rendered,
  parsed: ParsedCrds,
): { objects: Manifests; hooks: Manifests; digests: Digests } {
  const whole = withSecretSchemas(secretPaths);
  const light = mapObjects(objects, (one, key) => (whole.has(key) ? withSchemas(one) : summarised(one)));
  const secret = new Set(secretPaths.map(([, key]) => key));
  const open = Object.fromEntries(Object.entries(light).filter(([key]) => !secret.has(key)));
  return { objects: light, hooks: mapObjects(hooks, withSchemas), digests: parsed.digestsFor(open) };
}
