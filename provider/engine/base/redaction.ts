// Keeps secrets out of messages.
import { isFieldName } from "./field-names.js";

export const HIDDEN = "[secret]";
const SHORTEST_UNQUOTED = 4;
const SHORTEST_LINE = 8;

/** Every key and value under `root`. YAML's aliases can make one object its own child. */
function entriesIn(root: unknown): { keys: string[]; values: unknown[] } {
  const [keys, values] = [new Set<string>(), new Set([root])];
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    for (const [key, child] of Object.entries(value)) {
      if (!Array.isArray(value)) keys.add(key);
      values.add(child);
    }
  }
  return { keys: [...keys], values: [...values] };
}

export const stringsIn = (root: unknown): string[] =>
  entriesIn(root).values.flatMap((value) => (typeof value === "string" || typeof value === "number" ? `${value}` : []));

/** The keys of a secret map are secret too. */
export const keysIn = (root: unknown): string[] => entriesIn(root).keys.filter((key) => !isFieldName(key));

export const inBase64 = (text: string): string => Buffer.from(text).toString("base64").replace(/=+$/, "");

const spellingsOf = (text: string): string[] => [text.trim(), JSON.stringify(text).slice(1, -1)];

const literal = (text: string): string =>
  text.replace(/[^\w\s]/g, (character) => (character < "\x7f" ? `\\${character}` : character));

/** A very short secret is hidden only where it stands as a word, or no message could be read. */
const asValue = (text: string): string =>
  text.length < SHORTEST_UNQUOTED ? `(?<![\\w.])${literal(text)}(?!\\w)` : literal(text);

/** A short key is hidden only where it is part of a path, or quoted. */
const asKey = (text: string): string =>
  `${/^[a-z]{1,4}$/.test(text) ? "(?<=[.[\"'=:/])" : "(?<![a-z\\d])"}${literal(text)}(?![a-z\\d])`;

type Span = readonly [start: number, end: number];

function spansOf(message: string, texts: readonly string[], pattern: typeof asValue, anyCase = false): Span[] {
  const searched = anyCase ? message.toLowerCase() : message;
  const found = [...new Set(texts.filter((text) => text !== "" && searched.includes(text)))];
  if (found.length === 0) return [];
  const patterns = found.sort((a, b) => b.length - a.length).map(pattern);
  const matches = message.matchAll(new RegExp(patterns.join("|"), anyCase ? "gi" : "g"));
  return [...matches].map(({ 0: text, index }) => [index, index + text.length]);
}

/** Spans that overlap are hidden as one. So is what was hidden before, for a message may pass more than once. */
function hideSpans(message: string, spans: readonly Span[]): string {
  let [result, done] = ["", 0];
  for (const [start, end] of [...spans, ...spansOf(message, [HIDDEN], literal)].sort(([a], [b]) => a - b)) {
    if (start >= done) result += message.slice(done, start) + HIDDEN;
    done = Math.max(done, end);
  }
  return result + message.slice(done);
}

/** Hides each secret where the message has all of it. */
export const redact = (message: string, secrets: readonly string[]): string =>
  hideSpans(message, spansOf(message, secrets.flatMap(spellingsOf), asValue));

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Undoes the quoting of Go and of JSON. */
const unescaped = (text: string): string =>
  text.replace(/\\(x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );

/** A parser quotes the part that it failed on, in its own spelling, and may cut it short. */
function hideQuotedParts(message: string, secrets: readonly string[]): string {
  function hide(quotation: string): string {
    const part = unescaped(quotation.slice(1, -1)).replace(/\.\.\.$/, "");
    const isPart = part.length >= SHORTEST_UNQUOTED && !isFieldName(part);
    const reveals = (secret: string): boolean =>
      secret.includes(part) || (part.includes(secret) && !quotation.includes(secret));
    return isPart && secrets.some(reveals) ? `${quotation[0]}${HIDDEN}${quotation[0]}` : quotation;
  }
  return message
    .replace(/"(?:[^"\\\n]|\\.)*"/g, hide)
    .replace(/(?<!\w)'[^'\n]*'|`[^`\n]*`/g, hide)
    .replace(/(?<=invalid character ')\\?.(?=')/g, HIDDEN);
}

/** Hides secret values and keys in any usual spelling, and their parts where these can be told from other words. */
export function redactor(values: readonly string[], keys: readonly string[]): (message: string) => string {
  if (values.length + keys.length === 0) return (message) => message;
  const long = [...values, ...keys].filter((text) => text.length >= SHORTEST_UNQUOTED);
  const lines = values.flatMap((text) => text.split("\n")).filter((line) => line.trim().length >= SHORTEST_LINE);
  const inUrls = values.map((text) => encodeURIComponent(Buffer.from(text).toString()));
  const ofValues = [...[...values, ...lines].flatMap(spellingsOf), ...long.map(inBase64), ...inUrls];
  const ofKeys = keys.flatMap(spellingsOf).map((key) => key.toLowerCase());
  return (message) => {
    const rest = hideQuotedParts(message, long);
    return hideSpans(rest, [...spansOf(rest, ofValues, asValue), ...spansOf(rest, ofKeys, asKey, true)]);
  };
}
