// Keeps an addon's secrets out of previews, messages and unencrypted state.
import type { Manifests } from "../../engine/addons/manifest.js";
import { keysIn, secretFields, secretValues } from "../../engine/addons/secrets.js";
import { messageOf } from "../../engine/errors.js";
import { redact, stringsIn } from "../../engine/redaction.js";
import { isRecord, type Path, valueAt } from "../../engine/spec/unknown.js";
import { withSecrets } from "../envelope.js";
import type { Props } from "../provider.js";

const GROUPS = ["objects", "hooks"] as const;

/** None while they are unknown. */
export const objectsIn = (props: Props, group: (typeof GROUPS)[number] = "objects"): Manifests =>
  isRecord(props[group]) ? (props[group] as Manifests) : {};

/** Every secret field of the objects and hooks. A Secret can have gained keys since it was rendered. */
function secretsIn(props: Props): Path[] {
  const ofSecrets = GROUPS.flatMap((group) =>
    Object.entries(objectsIn(props, group)).flatMap(([key, object]) =>
      secretFields(object).map((path) => [group, key, ...path]),
    ),
  );
  return [...((props.__secretPaths ?? []) as Path[]), ...ofSecrets];
}

/** For Pulumi, with each secret in its envelope. */
export const sealed = (props: Props): Props =>
  withSecrets(props, [...secretsIn(props), ["__kept"], ["__watched"], ["repositoryOpts", "password"]]) as Props;

/** A server's refusal, or a pod's log, can quote what it was sent. */
export function redactorFor(props: Props): (error: unknown) => string {
  const objects = GROUPS.flatMap((group) => Object.values(objectsIn(props, group)));
  const paths = [...secretsIn(props), ...((props.__secrets ?? []) as Path[])];
  const given = paths.map((path) => valueAt(props, path));
  const values = [...stringsIn(given), ...keysIn(given), ...objects.flatMap((object) => secretValues(object, []))];
  return (error) => redact(messageOf(error), values);
}

export const withoutSecrets = (error: unknown, props: Props): string => redactorFor(props)(error);
