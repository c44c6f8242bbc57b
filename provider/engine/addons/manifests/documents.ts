// Parses YAML as Kubernetes reads it: most of 1.1, but with no dates and no base 60.
import {
  constructFromEvents,
  defineMappingTag,
  defineScalarTag,
  type Event,
  FAILSAFE_SCHEMA,
  NOT_RESOLVED,
  parseEvents,
  type ScalarTagDefinition,
  type Schema,
  YAMLException,
} from "js-yaml";
import { InputError } from "../../base/errors.js";
import { isRecord } from "../../base/unknown.js";
import { NUMBER_STARTS, readFloat, readInteger } from "../../base/yaml-numbers.js";
import { LIMITS } from "./limits.js";
import { linesIn, normalised, type RawDocument, splitDocuments } from "./split.js";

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

/** What one YAML or JSON document holds, and where a user finds it: `k8s/app.yaml:12`. */
export interface Document {
  readonly origin: string;
  readonly value: unknown;
}

const MAX_REINDENTED_LINES = 500;

/**
 * kubectl lets the later lines of a `[...]`, a `{...}` or a quoted string start in any column, and many files put the
 * closing bracket under its key. YAML forbids that, and js-yaml has no option for it, so such lines are indented.
 */
export function parseLeniently(text: string): { events: Event[]; source: string } {
  let source = normalised(text);
  for (let moved = 0; ; moved++) {
    try {
      return { events: parseEvents(source, { maxDepth: LIMITS.depth }), source };
    } catch (error) {
      const mark = error instanceof YAMLException && error.reason === "deficient indentation" && error.mark;
      if (!mark || moved === MAX_REINDENTED_LINES) throw error;
      const lineStart = mark.position - mark.column;
      source = source.slice(0, lineStart) + " ".repeat(LIMITS.depth) + source.slice(lineStart);
    }
  }
}

/** An error names the line, and says why only when the text is no secret. */
export function parseDocument(
  { name, text, line, origin }: RawDocument,
  schema = kubernetesSchema(),
  isSecret = false,
): Document[] {
  try {
    const { events, source } = parseLeniently(text);
    return constructFromEvents(events, { source, schema }).flatMap((value) =>
      value === null ? [] : { origin, value },
    );
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const at = line + Math.min(error.mark?.line ?? 0, linesIn(text.trimEnd()));
    throw new InputError([`${name}:${at}: not valid YAML${isSecret ? "" : `: ${error.reason}`}.`]);
  }
}

/** The documents that are not empty. */
export function parseDocuments(text: string, name: string, isSecret = false): Document[] {
  const schema = kubernetesSchema();
  return [...splitDocuments({ name, text })].flatMap((document) => parseDocument(document, schema, isSecret));
}
