// Keeps an addon's secrets out of previews, messages and unencrypted state.
import { type Manifests, referenceTo } from "../../engine/addons/manifest.js";
import { decodedData, fieldsThat, outermost, secretFields } from "../../engine/addons/secrets.js";
import { messageOf } from "../../engine/base/errors.js";
import { keysIn, redactor, stringsIn } from "../../engine/base/redaction.js";
import { isRecord, type Path, valueAt } from "../../engine/base/unknown.js";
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
  // What is secret as a whole repeats the names of its objects, as in labels, and messages need those.
  const names = new Set(stringsIn(objects.map(referenceTo)));
  const values = given.flatMap((each) => stringsIn(each).filter((text) => text === each || !names.has(text)));
  const hide = redactor([...values, ...objects.flatMap(decodedData)], keysIn(given));
  return (error) => hide(messageOf(error));
}

/**
 * What `refresh` changes in the state. Someone may have copied a secret into another field. After a run that
 * failed or was killed, any field may hold one that the state does not know.
 */
export function refreshed(state: Props, objects: Manifests, isUnfinished: boolean): Props {
  const hide = redactorFor(state);
  const reveals = (text: string): boolean => isUnfinished || hide(text) !== text;
  const drifted = Object.entries(objects).flatMap(([key, object]) => {
    const declared = objectsIn(state)[key];
    const paths = declared ? fieldsThat(reveals, object, declared) : [];
    return paths.map((path) => ["objects", key, ...path]);
  });
  return { objects, __secretPaths: outermost([...((state.__secretPaths ?? []) as Path[]), ...drifted]) };
}

export const withoutSecrets = (error: unknown, props: Props): string => redactorFor(props)(error);
