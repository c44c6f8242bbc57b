// Release 0.1 kept the random words of each field, and put them into Helm's output. This finds the calls that made them.
import { X509Certificate } from "node:crypto";
import { valueAt } from "../../spec/unknown.js";
import type { Manifest } from "../manifest.js";
import { type Generated, idOf, isNearItsEnd, natureOf } from "./generated.js";
import { type Field, heldBy, isEncoded } from "./places.js";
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

/** Old text, by the new text that it stands in for. It does so for as long as the chart makes that. */
export type Substitutes = Readonly<Record<string, string>>;

type Held = ReadonlyMap<Field, Generated[]>;

const PEM = /-----BEGIN [^\n]*-----.*?-----END [^\n]*-----/gs;

const blocksIn = (text: string): string[] => text.match(PEM) ?? [];
const isCertificate = (one: Generated): boolean => natureOf(one) === "certificate";

/** A password that was hashed or cut short gives its call's result away no more. */
function ofPasswords(words: Words, fields: readonly Field[], held: Held): [string, string][] {
  return fields.flatMap((field): [string, string][] => {
    const [word, ...more] = words.get(field.place) ?? [];
    const isPassword = (held.get(field) ?? []).every((one) => natureOf(one) === "password");
    const isWhole = more.length === 0 && word?.length === field.text.length && word.length >= SHORTEST;
    return isWhole && isPassword && !field.path.includes("metadata") && word !== field.text ? [[field.text, word]] : [];
  });
}

/** The key of an authority is rarely in any field, so certificates cannot be made again as they were. */
function ofCertificates(words: Words, held: Held): [string, string][] {
  return [...held].flatMap(([{ place, text }, all]) => {
    const decoded = (each: string): string => (each.includes("-----") ? each : Buffer.from(each, "base64").toString());
    const [now, before] = [blocksIn(decoded(text)), (words.get(place) ?? []).map(decoded).flatMap(blocksIn)];
    const isAlike = all.some(isCertificate) && now.length === before.length;
    return isAlike ? now.map((block, at): [string, string] => [block, before[at] as string]) : [];
  });
}

export const substitutesFor = (words: Words, fields: readonly Field[], held: Held): Substitutes =>
  Object.fromEntries([...ofPasswords(words, fields, held), ...ofCertificates(words, held)]);

function substituted(text: string, substitutes: Substitutes): string {
  const encoded = (block: string): string => Buffer.from(`${block}\n`).toString("base64");
  return Object.entries(substitutes).reduce(
    (all, [from, to]) => all.replaceAll(from, () => to).replaceAll(encoded(from), encoded(to)),
    text,
  );
}

/** Certificates sign each other, so the old ones serve all together or not at all, and only while they say the same. */
export function stillServing(substitutes: Substitutes, held: Held): Substitutes {
  const isAsGood = ([from, to]: [string, string]): boolean => {
    if (!from.startsWith("-----BEGIN CERTIFICATE")) return true;
    const [now, old] = [new X509Certificate(from), new X509Certificate(to)];
    return now.subject === old.subject && now.subjectAltName === old.subjectAltName && !isNearItsEnd(old);
  };
  const isCovered = ([{ text }, all]: [Field, Generated[]]): boolean =>
    !all.some(isCertificate) ||
    heldBy([{ text: substituted(text, substitutes) }], all.filter(isCertificate)).size === 0;
  const entries = Object.entries(substitutes);
  if (entries.every(isAsGood) && [...held].every(isCovered)) return substitutes;
  return Object.fromEntries(entries.filter(([from]) => !from.startsWith("-----BEGIN ")));
}

/** Changes the objects of `fields` in place. */
export function substitute(fields: readonly Field[], substitutes: Substitutes): void {
  for (const { object, path, text } of fields) {
    const changed = substituted(text, substitutes);
    if (changed === text) continue;
    const parent = valueAt(object, path.slice(0, -1)) as Manifest;
    Reflect.set(
      parent,
      path.at(-1) as string,
      isEncoded(object, path) ? Buffer.from(changed).toString("base64") : changed,
    );
  }
}
