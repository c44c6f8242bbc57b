import { constructFromEvents, type Event, parseEvents, YAMLException } from "js-yaml";
import { InputError } from "../../spec/validate.js";
import { inMebibytes, LIMITS } from "./limits.js";
import { kubernetesSchema } from "./yaml-schema.js";

/** What one YAML or JSON document holds, and where a user finds it: `k8s/app.yaml:12`. */
export interface Document {
  readonly origin: string;
  readonly value: unknown;
}

const MOST_REINDENTED_LINES = 500;

const linesIn = (text: string): number => text.split("\n").length - 1;

function normalised(text: string): string {
  const plain = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return plain.endsWith("\n") ? plain : `${plain}\n`;
}

/** Cuts JSON values that follow one another, as `jq` prints them. Anything else is left whole. */
function splitJson(text: string): string[] {
  const pieces: string[] = [];
  let [depth, start, inString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (inString && character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) {
      pieces.push(text.slice(start, at + 1));
      start = at + 1;
    } else if (depth === 0 && character.trim() !== "") return [text];
  }
  return [...pieces, text.slice(start)];
}

/**
 * Kubernetes lets the later lines of a `[...]`, a `{...}` or a quoted string start anywhere, and many files
 * put the closing bracket under its key. Spaces mean nothing there, so such lines are moved right.
 */
export function parseLeniently(text: string): { events: Event[]; source: string } {
  let source = normalised(text);
  for (let moved = 0; ; moved++) {
    try {
      return { events: parseEvents(source, { maxDepth: LIMITS.depth }), source };
    } catch (error) {
      const mark = error instanceof YAMLException && error.reason === "deficient indentation" && error.mark;
      if (!mark || moved === MOST_REINDENTED_LINES) throw error;
      const lineStart = mark.position - mark.column;
      source = source.slice(0, lineStart) + " ".repeat(LIMITS.depth) + source.slice(lineStart);
    }
  }
}

/** The documents that are not empty. An error names the line, and says why only when the text is no secret. */
export function parseDocuments(text: string, name: string, isSecret = false): Document[] {
  if (text.length > LIMITS.totalBytes) {
    throw new InputError([`${name}: larger than ${inMebibytes(LIMITS.totalBytes)}, which is the limit.`]);
  }
  const pieces = normalised(text)
    .split(/(?<=\n)(?=---(?:\s|$))/)
    .flatMap((piece) => (/^\s*\{\s*"/.test(piece) ? splitJson(piece) : [piece]));
  const schema = kubernetesSchema();
  const documents: Document[] = [];
  let line = 1;
  for (const piece of pieces) {
    const start = piece.search(/^(?!---\s*(#.*)?$|%)[ \t]*[^\s#]/m);
    try {
      const { events, source } = parseLeniently(start < 0 ? "" : piece);
      const values = constructFromEvents(events, { source, schema });
      const origin = `${name}:${line + linesIn(piece.slice(0, start))}`;
      for (const value of values) if (value !== null) documents.push({ origin, value });
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const at = line + Math.min(error.mark?.line ?? 0, linesIn(piece.trimEnd()));
      throw new InputError([`${name}:${at}: not valid YAML${isSecret ? "" : `: ${error.reason}`}.`]);
    }
    if (documents.length > LIMITS.objects) {
      throw new InputError([`${name}: more than ${LIMITS.objects} objects, which is the limit. Split the addon.`]);
    }
    line += linesIn(piece);
  }
  return documents;
}
