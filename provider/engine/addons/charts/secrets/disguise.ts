// A chart can do anything with a value. What it makes of a secret is whatever differs with another one.
import { isRecord, type Path } from "../../../base/unknown.js";

const WRAPPED: Record<string, string> = { z: "a", Z: "A", 9: "1" };

const next = (character: string): string =>
  WRAPPED[character] ?? String.fromCodePoint((character.codePointAt(0) ?? 0) + 1);

/** Every letter and digit differs, so any part of it does. Punctuation stays, for a chart may parse the text. */
function otherText(text: string): string {
  const other = text.replace(/[\p{L}\p{N}]/gu, next);
  return other === text && text !== "" ? `${text}x` : other;
}

/** Something else of the same form. */
export function otherValues(value: unknown): unknown {
  if (typeof value === "string") return otherText(value);
  if (typeof value === "number") return Number(String(value).replace(/(?<!e.*)\d/g, next));
  if (Array.isArray(value)) return value.map(otherValues);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, otherValues(child)]));
}

/** A chart finds its values by their keys, so those stay. One more in each map shows where it goes through them all. */
function withMoreKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withMoreKeys);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value);
  const added = entries.filter(([key]) => !Object.hasOwn(value, otherText(key))).slice(0, 1);
  return Object.fromEntries([
    ...entries.map(([key, child]) => [key, withMoreKeys(child)]),
    ...added.map(([key, child]) => [otherText(key), child]),
  ]);
}

/** Differs in all that a secret can tell, and so a strict chart may reject it. */
export const otherShape = (value: unknown): unknown =>
  typeof value === "boolean" ? !value : withMoreKeys(otherValues(value));

/** `value`, with what `other` makes of each thing at `paths`. */
export function disguised(value: unknown, paths: readonly Path[], other: (secret: unknown) => unknown): unknown {
  if (paths.some((path) => path.length === 0)) return other(value);
  if (paths.length === 0 || typeof value !== "object" || value === null) return value;
  const under = (key: string): Path[] => paths.filter(([first]) => first === key).map((path) => path.slice(1));
  const entries = Object.entries(value).map(([key, child]) => [key, disguised(child, under(key), other)] as const);
  return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}
