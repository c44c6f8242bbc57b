// Splits text into documents and measures them, which is much faster than parsing.
import { InputError } from "../../base/errors.js";
import { inMebibytes, LIMITS, TOO_MANY, TOO_MUCH } from "./limits.js";

/** YAML or JSON, and its name in messages. */
export interface NamedText {
  readonly name: string;
  readonly text: string;
}

/** The text of one document. */
export interface RawDocument extends NamedText {
  /** Where the text starts in its file. */
  readonly line: number;
  /** Where its content does: `k8s/app.yaml:12`. */
  readonly origin: string;
}

export function linesIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function normalised(text: string): string {
  const plain = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return plain.endsWith("\n") ? plain : `${plain}\n`;
}

const isJson = (text: string): boolean => /^\s*\{\s*"/.test(text);

/** Cuts JSON after each object that is inside `level` others. Nothing if there is more than objects in it. */
function splitJson(text: string, level: number): string[] | undefined {
  const parts: string[] = [];
  let [depth, start, inString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (inString && character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{") depth++;
    else if (character === "}") {
      if (--depth !== level) continue;
      parts.push(text.slice(start, at + 1));
      start = at + 1;
    } else if (depth === 0 && character.trim() !== "") return undefined;
  }
  return [...parts, text.slice(start)];
}

/** At each `---`, and between JSON values that follow one another, as `jq` prints them. */
function* split(text: string): Generator<string> {
  const further = (part: string): string[] => (isJson(part) && splitJson(part, 0)) || [part];
  let start = 0;
  for (const { index } of text.matchAll(/\n---(?=\s)/g)) {
    yield* further(text.slice(start, index + 1));
    start = index + 1;
  }
  yield* further(text.slice(start));
}

/** The documents that are not empty. */
export function* splitDocuments({ name, text }: NamedText): Generator<RawDocument> {
  let line = 1;
  for (const part of split(normalised(text))) {
    const start = part.search(/^(?!---\s*(#.*)?$|%)[ \t]*[^\s#]/m);
    if (start >= 0) yield { name, text: part, line, origin: `${name}:${line + linesIn(part.slice(0, start))}` };
    line += linesIn(part);
  }
}

/** The text of each object in a document. Of a list in an unusual style, only the parser can tell. */
function objectTextsIn(text: string): string[] {
  if (!/\bkind["']?\s*:\s*["']?\w*List\b/.test(text) || !/\bitems["']?\s*:/.test(text)) return [text];
  // The list's own metadata, and what follows the last item, are no items.
  if (isJson(text)) return (splitJson(text, 1) ?? []).filter((part) => part.includes('"name"'));
  const indentation = /^items:\s*\n( *)- /m.exec(text)?.[1];
  return indentation === undefined ? [] : text.split(`\n${indentation}- `).slice(1);
}

/** Indentation and comments are no part of an object. */
function isTooLarge(text: string): boolean {
  if (text.length <= LIMITS.objectBytes) return false;
  let size = 0;
  for (const [content] of text.matchAll(/\S.*/g)) {
    if (!content.startsWith("#")) size += content.length;
    if (size > LIMITS.objectBytes) return true;
  }
  return false;
}

/** The documents of all the texts. What is plainly past a limit is refused here, before anything is parsed. */
export function splitWithinLimits(texts: readonly NamedText[]): RawDocument[] {
  let [size, count] = [0, 0];
  for (const { name, text } of texts) {
    size += text.length;
    if (size > LIMITS.totalBytes) throw new InputError([`${name}: ${TOO_MUCH}`]);
  }
  const documents: RawDocument[] = [];
  for (const text of texts) {
    for (const document of splitDocuments(text)) {
      const objects = objectTextsIn(document.text);
      count += objects.length;
      if (count > LIMITS.objects) throw new InputError([`${document.origin}: ${TOO_MANY}`]);
      if (objects.some(isTooLarge)) {
        throw new InputError([
          `${document.origin}: an object is over ${inMebibytes(LIMITS.objectBytes)}, which is the limit.`,
        ]);
      }
      documents.push(document);
    }
  }
  return documents;
}
