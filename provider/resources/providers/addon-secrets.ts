// Keeps an addon's secrets out of previews, messages and unencrypted state.
import { isDeepStrictEqual } from "node:util";
import type { Manifests } from "../../engine/addons/manifest.js";
import { redact, secretFields, secretValues, stringsIn } from "../../engine/addons/secrets.js";
import { messageOf } from "../../engine/errors.js";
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
  withSecrets(props, [...secretsIn(props), ["__kept"], ["repositoryOpts", "password"]]) as Props;

/** How often each secret field has been edited. Pulumi compares secrets masked, and by itself would show nothing. */
export function secretEdits(olds: Props, inputs: Props): Record<string, number> | undefined {
  const before = (olds.secretEdits ?? {}) as Record<string, number>;
  const counts = secretsIn(inputs).flatMap((path) => {
    const name = `${String(path[1])} ${path.slice(2).join(".")}`;
    const old = valueAt(olds, path);
    const count = (before[name] ?? 0) + Number(old !== undefined && !isDeepStrictEqual(old, valueAt(inputs, path)));
    return count > 0 ? [[name, count] as const] : [];
  });
  return counts.length > 0 ? Object.fromEntries(counts) : undefined;
}

/** A server's refusal, or a pod's log, can quote what it was sent. */
export function withoutSecrets(error: unknown, props: Props): string {
  const objects = GROUPS.flatMap((group) => Object.values(objectsIn(props, group)));
  const paths = [...secretsIn(props), ...((props.__secrets ?? []) as Path[])];
  const values = stringsIn(paths.map((path) => valueAt(props, path)));
  return redact(messageOf(error), [...values, ...objects.flatMap((object) => secretValues(object, []))]);
}
