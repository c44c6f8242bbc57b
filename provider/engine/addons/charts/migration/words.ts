// Release 0.1 took the words that differed between renderings for random, kept those of each field, and put them into
// Helm's output. This finds the same words again, and from them the results that the chart's calls had.
import { type Generated, idOf, natureOf } from "../generated.js";
import type { Field } from "../places.js";
import type { Kept } from "../record.js";
import type { Conditions, Renderer } from "../template.js";
import { type Located, textsWithOnly } from "../tracing.js";

export type Words = ReadonlyMap<string, readonly string[]>;

/** A stretch of a field's text, and what the old release had there. */
export interface Part {
  readonly text: string;
  readonly old: string;
}

type Cut = { text: string; isRandom: boolean };

/** Ever finer ways to cut a text: into PEM blocks and lines, and a line into words. */
const CUTS = [/-----BEGIN [^\n]*?-----.*?-----END [^\n]*?-----|[^\n]+|\n/gs, /[A-Za-z0-9+/]+=*|./gs];
const WORD = /^[A-Za-z0-9+/]/;

/** By place. None when `kept` is of today's kind. */
export function wordsIn(kept: Kept, namespace: string): Words {
  const entries = Object.entries(kept).filter((entry): entry is [string, string[]] => Array.isArray(entry[1]));
  return new Map(entries.map(([place, words]) => [place.replace(` ${namespace}/`, " /"), words]));
}

/** Random punctuation leaves no words to line up. Only the ends that all the texts share are then fixed. */
function betweenCommonEnds(cut: string[][]): Cut[] {
  const [own = []] = cut;
  const shortest = Math.min(...cut.map(({ length }) => length));
  const agree = (at: number): boolean => cut.every((words) => words.at(at) === own.at(at));
  let [head, tail] = [0, 0];
  while (head < shortest && agree(head)) head++;
  while (head + tail < shortest && agree(-1 - tail)) tail++;
  const pieces = [own.slice(0, head), own.slice(head, own.length - tail), own.slice(own.length - tail)];
  return pieces.map((words, index) => ({ text: words.join(""), isRandom: index === 1 }));
}

/** The first text, cut where it differs from the others, exactly as that release did. */
function cutsOf(texts: string[], depth = 0): Cut[] {
  const [text = ""] = texts;
  const pattern = CUTS[depth];
  const isRandom = texts.some((other) => other !== text);
  if (!isRandom || !pattern || (depth > 0 && text.startsWith("-----BEGIN "))) return [{ text, isRandom }];
  const cut = texts.map((each) => [...(each.match(pattern) ?? [])]);
  const [own = []] = cut;
  const columns = own.map((_, index) => cut.map((pieces) => pieces[index] ?? ""));
  const linesUp = (column: string[]): boolean =>
    depth === 0 || new Set(column).size === 1 || column.every((word) => WORD.test(word));
  if (cut.some(({ length }) => length !== own.length) || !columns.every(linesUp)) return betweenCommonEnds(cut);
  return columns.flatMap((column) => cutsOf(column, depth + 1));
}

/** The parts of each field for which old words were kept. */
export async function partsIn(
  output: Located,
  words: Words,
  renderer: Renderer,
  conditions: Conditions,
): Promise<Map<Field, Part[]>> {
  const fields = output.fields.filter(({ place }) => words.has(place));
  if (fields.length === 0) return new Map();
  const times = output.generated.filter((one) => natureOf(one) === "time");
  const others = await Promise.all([1, 2].map(() => textsWithOnly(times, renderer, conditions, output)));
  return new Map(
    fields.flatMap((field): [Field, Part[]][] => {
      const old = [...(words.get(field.place) ?? [])];
      const cuts = cutsOf([field.text, ...others.map((textOf) => textOf(field) ?? field.text)]);
      if (cuts.filter(({ isRandom }) => isRandom).length === old.length) {
        return [[field, cuts.map(({ text, isRandom }) => ({ text, old: isRandom ? (old.shift() as string) : text }))]];
      }
      // A short value can be the same three times by chance.
      const fillsField = old.length === 1 && output.held.get(field)?.[0]?.result === field.text;
      return fillsField ? [[field, [{ text: field.text, old: old[0] as string }]]] : [];
    }),
  );
}

/** Where a position in the new text is in the old one. */
function oldOffset(parts: readonly Part[], offset: number): number {
  let [now, then] = [0, 0];
  for (const { text, old } of parts) {
    if (now + text.length > offset) break;
    [now, then] = [now + text.length, then + old.length];
  }
  return then + offset - now;
}

function oldResult(parts: readonly Part[], text: string, result: string): string | undefined {
  // A key's block is one part, without the line end that follows it.
  const block = result.startsWith("-----BEGIN ") && parts.find((part) => part.text === result.trim());
  if (block) return `${block.old}\n`;
  const at = text.toLowerCase().indexOf(result.toLowerCase());
  const old = parts.map((part) => part.old).join("");
  return at < 0 ? undefined : old.slice(oldOffset(parts, at), oldOffset(parts, at + result.length));
}

/** The old result of each call whose password stands whole in some field, by the call's id. */
export function recoveredResults(
  parts: ReadonlyMap<Field, Part[]>,
  held: ReadonlyMap<Field, Generated[]>,
): Map<string, string> {
  const results = new Map<string, string>();
  const doubt = ({ text }: Field, { result }: Generated): number => (text.includes(result) ? text.length : Infinity);
  const sightings = [...parts.keys()].flatMap((field) => (held.get(field) ?? []).map((one) => [field, one] as const));
  // A field that is nothing but the password, in its own case, leaves the least doubt.
  for (const [field, one] of sightings.sort((a, b) => doubt(...a) - doubt(...b) || 0)) {
    const result = natureOf(one) === "password" && oldResult(parts.get(field) ?? [], field.text, one.result);
    if (result && !results.has(idOf(one))) results.set(idOf(one), result);
  }
  return results;
}
