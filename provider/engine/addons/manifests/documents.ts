import { constructFromEvents, type Event, parseEvents, YAMLException } from "js-yaml";
import { InputError } from "../../base/errors.js";
import { LIMITS } from "./limits.js";
import { linesIn, normalised, type RawDocument, splitDocuments } from "./split.js";
import { kubernetesSchema } from "./yaml-schema.js";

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
