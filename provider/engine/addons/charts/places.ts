// Finds the fields that generated values land in, by their usual spellings.
import { sha256Of } from "../../base/fingerprint.js";
import { inBase64 } from "../../base/redaction.js";
import { type Path, valueAt } from "../../base/unknown.js";
import { CRD, type Manifest, typeOf } from "../manifest.js";
import { leavesOf } from "../secrets.js";
import { type Generated, idOf, natureOf } from "./generated.js";

/** A chart may cut a value short. This much of it is no coincidence. */
const TELLING = 8;
/** Less than this is looked for only as a word of its own. */
const SHORT = 5;

export interface Field {
  /** The same in every rendering, though the object's name or its place in a list is not. */
  readonly place: string;
  readonly object: Manifest;
  readonly path: Path;
  /** A Secret's data is decoded. */
  readonly text: string;
}

export const isEncoded = (object: Manifest, path: Path): boolean => typeOf(object) === "Secret" && path[0] === "data";

export function textAt(object: Manifest, path: Path): string {
  const value = String(valueAt(object, path));
  return isEncoded(object, path) ? Buffer.from(value, "base64").toString() : value;
}

/** Words that a call's result is known to make, by the call's id. */
export type Hints = ReadonlyMap<string, readonly string[]>;

const tracesOf = (one: Generated, hints: Hints): string[] => [...spellingsOf(one), ...(hints.get(idOf(one)) ?? [])];

/** What a field may hold of a value. */
function spellingsOf(generated: Generated): string[] {
  const { result } = generated;
  if (natureOf(generated) === "time") return [];
  const texts = natureOf(generated) === "certificate" ? Object.values(JSON.parse(result) as object) : [result];
  return texts.flatMap((text: string) => {
    // Keys and hashes begin alike.
    if (natureOf(generated) !== "password" || text.includes("\n")) return [text.trim(), inBase64(text).slice(0, -2)];
    const spellings = [text, text.toLowerCase(), text.toUpperCase()];
    const encoded = text.length < SHORT ? [] : [inBase64(text), inBase64(inBase64(text)), sha256Of(text)];
    return [...spellings, ...encoded].map((spelling) => spelling.slice(0, TELLING));
  });
}

function indexIn(text: string, traces: readonly string[]): number {
  const isAt = (trace: string): number => {
    if (trace.length >= SHORT || !/^\w+$/.test(trace)) return trace === "" ? -1 : text.indexOf(trace);
    return text.search(new RegExp(`(?<![A-Za-z0-9])${trace}(?![A-Za-z0-9])`));
  };
  return traces.map(isAt).find((index) => index >= 0) ?? -1;
}

/** An item of a list is known by its name where it has one, so that adding another does not move it. */
function stepsTo(object: Manifest, path: Path): string {
  const nameAt = (at: number): unknown =>
    Array.isArray(valueAt(object, path.slice(0, at))) && valueAt(object, [...path.slice(0, at + 1), "name"]);
  return path.map((key, at) => nameAt(at) || key).join(".");
}

/** `namespace` is the release's, which a template may or may not write out. */
export function fieldsOf(
  objects: readonly Manifest[],
  generated: readonly Generated[],
  namespace: string,
  hints: Hints,
): Field[] {
  const traces = generated.filter((one) => natureOf(one) === "password").flatMap((one) => tracesOf(one, hints));
  return objects
    .filter((object) => typeOf(object) !== CRD)
    .flatMap((object) => {
      const { name, namespace: own = namespace } = object.metadata;
      const steady = name.replace(/[A-Za-z0-9]+/g, (word) => (indexIn(word, traces) < 0 ? word : "*"));
      const label = `${typeOf(object)} ${own === namespace ? "" : own}/${steady}`;
      return leavesOf(object).map((path) => ({
        place: `${label} ${stepsTo(object, path)}`,
        object,
        path,
        text: textAt(object, path),
      }));
    });
}

/** The values that a field holds, from left to right. */
export function heldBy<F extends Pick<Field, "text">>(
  fields: readonly F[],
  generated: readonly Generated[],
  hints: Hints = new Map(),
): Map<F, Generated[]> {
  const traced = generated.map((one) => ({ one, traces: tracesOf(one, hints) }));
  const held = new Map<F, Generated[]>();
  for (const field of fields) {
    const found = traced
      .map(({ one, traces }) => ({ one, at: indexIn(field.text, traces) }))
      .filter(({ at }) => at >= 0);
    const inOrder = found.sort((a, b) => a.at - b.at).map(({ one }) => one);
    if (inOrder.length > 0) held.set(field, inOrder);
  }
  return held;
}

/** The annotation by which a chart restarts pods when their configuration changes. */
export const isChecksum = ({ path, text }: Field): boolean =>
  path.at(-2) === "annotations" && /checksum|hash|sha|digest/i.test(String(path.at(-1))) && /^[\da-f]{32,}$/.test(text);

/** Pods restart when their template's metadata changes, and a Job runs again under a new name. */
function isThereToDiffer({ object, path }: Field): boolean {
  const where = path.join(".");
  const runsOnce = ["Job.batch", "Pod"].includes(typeOf(object));
  return /\.template\.metadata\./.test(where) || (runsOnce && /(^|\.)(metadata\.|name$)/.test(where));
}

export function withPlaces(generated: readonly Generated[], held: ReadonlyMap<Field, Generated[]>): Generated[] {
  return generated.map((one) => {
    const fields = [...held].filter(([, all]) => all.includes(one));
    if (fields.length === 0) return one;
    const places = fields.map(([{ place }, all]) => `${place} ${all.indexOf(one)}`);
    const isNonce =
      natureOf(one) === "password" && fields.every(([field]) => isThereToDiffer(field) && !isChecksum(field));
    return { ...one, places, isNonce: isNonce || undefined };
  });
}
