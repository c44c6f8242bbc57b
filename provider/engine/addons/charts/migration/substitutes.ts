// What release 0.1 generated and no call can be given, such as a password that was hashed, stands in for the new text.
import { X509Certificate } from "node:crypto";
import { valueAt } from "../../../base/unknown.js";
import type { Manifest } from "../../manifest.js";
import { type Generated, idOf, isNearItsEnd, natureOf } from "../generated.js";
import { type Field, heldBy, isEncoded } from "../places.js";
import type { Conditions, Renderer } from "../template.js";
import { type Located, textsWithOnly } from "../tracing.js";
import { partsIn, type Words } from "./words.js";

const SHORTEST = 4;

/** Old text, by the new text that it stands in for. It does so for as long as the chart makes that. */
export type Substitutes = Readonly<Record<string, string>>;

type Held = ReadonlyMap<Field, Generated[]>;

const PEM = /-----BEGIN [^\n]*-----.*?-----END [^\n]*-----/gs;

const blocksIn = (text: string): string[] => text.match(PEM) ?? [];
const isCertificate = (one: Generated): boolean => natureOf(one) === "certificate";

/** The key of an authority is rarely in any field, so certificates cannot be made again as they were. */
function ofCertificates(words: Words, held: Held): [string, string][] {
  return [...held].flatMap(([{ place, text }, all]) => {
    const decoded = (each: string): string => (each.includes("-----") ? each : Buffer.from(each, "base64").toString());
    const [now, before] = [blocksIn(decoded(text)), (words.get(place) ?? []).map(decoded).flatMap(blocksIn)];
    const isAlike = all.some(isCertificate) && now.length === before.length;
    return isAlike ? now.map((block, at): [string, string] => [block, before[at] as string]) : [];
  });
}

/** `recovered` are the calls that have been given their old results. */
export async function substitutesFor(
  output: Located,
  words: Words,
  recovered: ReadonlyMap<string, string>,
  renderer: Renderer,
  conditions: Conditions,
): Promise<Substitutes> {
  const settled = output.generated.filter((one) => natureOf(one) !== "password" || recovered.has(idOf(one)));
  const pairs = ofCertificates(words, output.held);
  if (words.size > 0 && settled.length < output.generated.length) {
    // What is the same without the other calls comes from an input, and the old word for it may be stale.
    const otherText = await textsWithOnly(settled, renderer, conditions, output);
    for (const [field, parts] of await partsIn(output, words, renderer, conditions)) {
      for (const { text, old } of parts) {
        if (text !== old && text.length >= SHORTEST && !otherText(field)?.includes(text)) pairs.push([text, old]);
      }
    }
  }
  return Object.fromEntries(pairs);
}

function substituted(text: string, substitutes: Substitutes): string {
  const encoded = (block: string): string => Buffer.from(`${block}\n`).toString("base64");
  const asWord = (all: string, from: string, to: string): string =>
    all.replaceAll(from, (_, at: number) =>
      /[A-Za-z0-9]/.test(all.charAt(at - 1) + all.charAt(at + from.length)) ? from : to,
    );
  return Object.entries(substitutes).reduce(
    (all, [from, to]) => asWord(asWord(all, from, to), encoded(from), encoded(to)),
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
