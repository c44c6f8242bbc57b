// Writes what Go programs read as YAML.
import { DUMP_SCHEMA, defineScalarTag, dump, NOT_RESOLVED } from "js-yaml";
import { NUMBER_STARTS, readFloat, readInteger } from "./yaml-numbers.js";

/** A string is quoted when the schema would read it as something else. */
const schema = DUMP_SCHEMA.withTags(
  defineScalarTag("!go-number", {
    implicit: true,
    implicitFirstChars: NUMBER_STARTS,
    resolve: (text) => readInteger(text) ?? readFloat(text) ?? NOT_RESOLVED,
    identify: () => false,
  }),
);

export const toYaml = (...documents: object[]): string =>
  documents.map((document) => dump(document, { schema, skipInvalid: true, noRefs: true, lineWidth: -1 })).join("---\n");

/** JSON that means the same as YAML, which takes some characters for line breaks and forbids others. */
export const toJson = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
