// Release 0.1 kept the random words of each field, and put them into Helm's output. This finds the calls that made them.
import { valueAt } from "../../spec/unknown.js";
import type { Manifest } from "../manifest.js";
import { type Generated, idOf, natureOf } from "./generated.js";
import { type Field, isEncoded } from "./places.js";
import type { Kept } from "./record.js";

const SHORTEST = 8;

type Words = ReadonlyMap<string, readonly string[]>;

/** By place. None when `kept` is of today's kind. */
export function wordsIn(kept: Kept, namespace: string): Words {
  const entries = Object.entries(kept).filter((entry): entry is [string, string[]] => Array.isArray(entry[1]));
  return new Map(entries.map(([place, words]) => [place.replace(` ${namespace}/`, " /"), words]));
}

/** The part of `word` that stands where `result` does in `text`. A word may begin and end with fixed letters. */
function counterpart(word: string, text: string, result: string): string | undefined {
  if (result.startsWith("-----BEGIN ")) return word.startsWith("-----BEGIN ") ? `${word}\n` : undefined;
  const at = text.toLowerCase().indexOf(result.toLowerCase());
  const [before, after] = [text.slice(0, at), text.slice(at + result.length)];
  for (let start = 0; at >= 0 && start + result.length <= word.length; start++) {
    const end = start + result.length;
    if (before.endsWith(word.slice(0, start)) && after.startsWith(word.slice(end))) return word.slice(start, end);
  }
  // A number, or a password whose length is edited in the same run.
  return text === result ? word : undefined;
}

/** The old result of each call that made a password, by the call's id. */
export function recoveredResults(words: Words, held: ReadonlyMap<Field, Generated[]>): Map<string, string> {
  const results = new Map<string, string>();
  // A field that is nothing but the password leaves the least doubt.
  for (const [{ place, text }, all] of [...held].sort(([a], [b]) => a.text.length - b.text.length)) {
    const left = [...(words.get(place) ?? [])];
    for (const one of all.filter((each) => natureOf(each) === "password")) {
      const at = left.findIndex((word) => counterpart(word, text, one.result) !== undefined);
      const [word] = at < 0 ? [] : left.splice(at, 1);
      if (word && !results.has(idOf(one))) results.set(idOf(one), counterpart(word, text, one.result) as string);
    }
  }
  return results;
}

/**
 * A password that was hashed or cut short gives its call's result away no more. The old text then stands in for the
 * new, for as long as the chart makes that.
 */
export function substitutesFor(
  words: Words,
  fields: readonly Field[],
  held: ReadonlyMap<Field, Generated[]>,
): Record<string, string> {
  const pairs = fields.flatMap((field) => {
    const [word, ...more] = words.get(field.place) ?? [];
    const isPassword = (held.get(field) ?? []).every((one) => natureOf(one) === "password");
    const isWhole = more.length === 0 && word?.length === field.text.length && word.length >= SHORTEST;
    const isOfData = !field.path.includes("annotations") && !field.path.includes("metadata");
    return isWhole && isPassword && isOfData && word !== field.text ? [[field.text, word]] : [];
  });
  return Object.fromEntries(pairs);
}

/** Changes the objects of `fields` in place. */
export function substitute(fields: readonly Field[], substitutes: Readonly<Record<string, string>>): void {
  for (const { object, path, text } of fields) {
    const changed = Object.entries(substitutes).reduce((all, [from, to]) => all.replaceAll(from, () => to), text);
    if (changed === text) continue;
    const isData = isEncoded(object, path);
    const parent = valueAt(object, path.slice(0, -1)) as Manifest;
    Reflect.set(parent, path.at(-1) as string, isData ? Buffer.from(changed).toString("base64") : changed);
  }
}
