// What differs between two renderings of the same values is random, and gets the value that it had before.
import { createHash } from "node:crypto";
import { type Path, valueAt } from "../../spec/unknown.js";
import { type Manifest, typeOf } from "../manifest.js";
import { leavesOf } from "../secrets.js";

/** The random parts of each field. */
export type Kept = Record<string, string[]>;

interface Part {
  text: string;
  readonly isRandom: boolean;
}

interface Field {
  readonly id: string;
  readonly object: Manifest;
  readonly path: Path;
  readonly parts: Part[];
}

/** Ever finer ways to cut a text: into PEM blocks and lines, and a line into words. */
const CUTS = [/-----BEGIN [^\n]*?-----.*?-----END [^\n]*?-----|[^\n]+|\n/gs, /[A-Za-z0-9+/]+=*|./gs];
const WORD = /^[A-Za-z0-9+/]/;

/** Random punctuation leaves no words to line up. Only the ends that all the texts share are then fixed. */
function betweenCommonEnds(cut: string[][]): Part[] {
  const [own = []] = cut;
  const shortest = Math.min(...cut.map(({ length }) => length));
  const agree = (at: number): boolean => cut.every((words) => words.at(at) === own.at(at));
  let [head, tail] = [0, 0];
  while (head < shortest && agree(head)) head++;
  while (head + tail < shortest && agree(-1 - tail)) tail++;
  const pieces = [own.slice(0, head), own.slice(head, own.length - tail), own.slice(own.length - tail)];
  return pieces.map((words, index) => ({ text: words.join(""), isRandom: index === 1 }));
}

/** The first text, cut where it differs from the others. So a setting beside a password can still be edited. */
function partsOf(texts: string[], depth = 0): Part[] {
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
  return columns.flatMap((column) => partsOf(column, depth + 1));
}

const isEncoded = (object: Manifest, path: Path): boolean => typeOf(object) === "Secret" && path[0] === "data";

function textAt(object: Manifest, path: Path): string {
  const text = String(valueAt(object, path));
  return isEncoded(object, path) ? Buffer.from(text, "base64").toString("latin1") : text;
}

function write({ object, path, parts }: Field): void {
  const text = parts.map((part) => part.text).join("");
  const plain = typeof valueAt(object, path) === "number" ? Number(text) : text;
  const value = isEncoded(object, path) ? Buffer.from(text, "latin1").toString("base64") : plain;
  Reflect.set(valueAt(object, path.slice(0, -1)) as object, path.at(-1) as string, value);
}

/** An item of a list is known by its name where it has one, so that adding another does not move it. */
function placeOf(object: Manifest, path: Path): string {
  const steps = path.map((key, at) => {
    const name =
      Array.isArray(valueAt(object, path.slice(0, at))) && valueAt(object, [...path.slice(0, at + 1), "name"]);
    return name || key;
  });
  return steps.join(".");
}

function randomFieldsOf(object: Manifest, twins: Manifest[]): Field[] {
  const partsAt = (path: Path): Part[] => partsOf([object, ...twins].map((each) => textAt(each, path)));
  const name = partsAt(["metadata", "name"]).map(({ text, isRandom }) => (isRandom ? "*" : text));
  const label = `${typeOf(object)} ${object.metadata.namespace ?? ""}/${name.join("")}`;
  return leavesOf(object)
    .filter((path) => ["string", "number"].includes(typeof valueAt(object, path)))
    .filter((path) => twins.some((twin) => valueAt(twin, path) !== valueAt(object, path)))
    .map((path) => ({ id: `${label} ${placeOf(object, path)}`, object, path, parts: partsAt(path) }));
}

const randomParts = ({ parts }: Field): Part[] => parts.filter(({ isRandom }) => isRandom);

/** Charts restart pods by a checksum of their configuration, which is random when that holds a password. */
const isChecksum = (field: Field): boolean =>
  field.path.includes("annotations") && /^[0-9a-f]{64}$/.test(textAt(field.object, field.path));

/** Changes `objects` in place. `others` are more renderings of the same values. */
export function keepRandomValues(
  objects: Manifest[],
  others: Manifest[][],
  before: Kept,
): { kept: Kept; randomFields: Path[][] } {
  const perObject = objects.map((object, index) =>
    randomFieldsOf(
      object,
      others.flatMap((rendering) => (rendering[index]?.kind === object.kind ? [rendering[index]] : [])),
    ),
  );
  const checksums = perObject.flat().filter(isChecksum);
  const fields = perObject.flat().filter((field) => !checksums.includes(field));

  // A password that the chart now puts in one more place has to be the old one there too.
  const earlier = new Map<string, string>();
  const storedFor = (field: Field): string[] | undefined =>
    before[field.id]?.length === randomParts(field).length ? before[field.id] : undefined;
  for (const field of fields) {
    for (const [index, text] of storedFor(field)?.entries() ?? [])
      earlier.set(randomParts(field)[index]?.text ?? "", text);
  }
  for (const field of fields) {
    for (const [index, part] of randomParts(field).entries()) {
      part.text = storedFor(field)?.[index] ?? earlier.get(part.text) ?? part.text;
    }
    write(field);
  }

  const configuration = objects.filter((object) => ["Secret", "ConfigMap"].includes(typeOf(object)));
  const sum = createHash("sha256")
    .update(JSON.stringify(configuration.map(({ data }) => data)))
    .digest("hex");
  for (const field of checksums) write({ ...field, parts: [{ text: sum, isRandom: true }] });
  return {
    kept: Object.fromEntries(fields.map((field) => [field.id, randomParts(field).map(({ text }) => text)])),
    randomFields: perObject.map((own) => own.map(({ path }) => path)),
  };
}
