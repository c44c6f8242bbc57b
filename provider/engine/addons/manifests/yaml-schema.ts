// YAML as Kubernetes reads it: most of 1.1, but with no dates and no base 60.
import {
  defineMappingTag,
  defineScalarTag,
  FAILSAFE_SCHEMA,
  NOT_RESOLVED,
  type ScalarTagDefinition,
  type Schema,
} from "js-yaml";
import { isRecord } from "../../base/unknown.js";
import { NUMBER_STARTS, readFloat, readInteger } from "../../base/yaml-numbers.js";
import { LIMITS } from "./limits.js";

const PREFIX = "tag:yaml.org,2002:";
const identify = (): boolean => false;

function scalar(
  name: string,
  firstCharacters: string[] | undefined,
  read: (text: string) => unknown,
): ScalarTagDefinition {
  const resolve = (text: string): unknown => {
    const value = read(text);
    return value === undefined ? NOT_RESOLVED : value;
  };
  const implicit = firstCharacters !== undefined;
  return defineScalarTag(PREFIX + name, { implicit, implicitFirstChars: firstCharacters, resolve, identify });
}

function readBoolean(text: string): boolean | undefined {
  if (/^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/.test(text)) return true;
  return /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/.test(text) ? false : undefined;
}

/** Stands for a plain `<<`, which merges as a key and is text anywhere else. */
export const MERGE: unique symbol = Symbol("<<");

const SCALARS = FAILSAFE_SCHEMA.withTags(
  scalar("null", ["", "~", "n", "N"], (text) => (/^(|~|null|Null|NULL)$/.test(text) ? null : undefined)),
  scalar("bool", [..."yYnNoOtTfF"], readBoolean),
  scalar("int", NUMBER_STARTS, readInteger),
  scalar("float", NUMBER_STARTS, readFloat),
  scalar("merge-key", ["<"], (text) => (text === "<<" ? MERGE : undefined)),
  scalar("binary", undefined, (text) => Buffer.from(text, "base64").toString()),
  scalar("timestamp", undefined, (text) => text),
  defineScalarTag("!", { matchByTagPrefix: true, resolve: (text) => text, identify }),
);

/** A schema for one text. Unlike YAML's own rule, a merge overrides the keys that stand before it. */
export function kubernetesSchema(): Schema {
  let merged = 0;
  function merge(target: Record<string, unknown>, value: unknown): string {
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isRecord(source)) return "only mappings can be merged";
      merged += Object.keys(source).length + 1;
      if (merged > LIMITS.mergedKeys) return `its merges copy more than ${LIMITS.mergedKeys} keys, which is the limit`;
      Object.assign(target, source);
    }
    return "";
  }
  return SCALARS.withTags(
    defineMappingTag<Record<string, unknown>>(`${PREFIX}map`, {
      create: () => Object.create(null),
      addPair(target, key, value) {
        if (key === MERGE) return merge(target, value);
        if (typeof key === "object") return "a key must be text; quote a value that starts with {{ or [";
        target[String(key)] = value;
        return "";
      },
      // The last of two equal keys wins.
      has: () => false,
      keys: (mapping) => Object.keys(mapping),
      get: (mapping, key) => mapping[String(key)],
      identify,
    }),
  );
}
