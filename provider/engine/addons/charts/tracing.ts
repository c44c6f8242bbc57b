// A chart may change a password past recognition. Where it lands is then found by rendering with another.
import { valueAt } from "../../base/unknown.js";
import { byCall, type Generated, idOf, natureOf } from "./generated.js";
import { type Field, fieldsOf, type Hints, heldBy, isChecksum, textAt, withPlaces } from "./places.js";
import { type Conditions, type Output, type Renderer, unlessChartFails } from "./template.js";

/** Each costs a run of Helm. The rest are known by their calls alone. */
const MOST_TRIED = 16;
const WORD = /[A-Za-z0-9+/]+=*/g;

export interface Located extends Output {
  readonly fields: readonly Field[];
  readonly held: ReadonlyMap<Field, Generated[]>;
}

/** Looks for the usual spellings of each value, and for its `hints`. */
export function located(output: Output, namespace: string, hints: Hints = new Map()): Located {
  const objects = output.objects.map(({ object }) => object);
  const fields = output.generated.length > 0 ? fieldsOf(objects, output.generated, namespace, hints) : [];
  const generated = withPlaces(output.generated, heldBy(fields, output.generated, hints));
  return { ...output, generated, fields, held: heldBy(fields, generated, hints) };
}

/** Each field's text in a rendering in which only `recalled` are the same. Nothing if its objects do not line up. */
export async function textsWithOnly(
  recalled: readonly Generated[],
  renderer: Renderer,
  conditions: Conditions,
  output: Output,
): Promise<(field: Field) => string | undefined> {
  const other = await renderer.render({ ...conditions, recall: byCall(recalled) }).catch(unlessChartFails);
  const twins = new Map(output.objects.map(({ object }, at) => [object, other?.objects[at]?.object]));
  return ({ object, path }) => {
    const twin = twins.get(object);
    return twin?.kind === object.kind && valueAt(twin, path) !== undefined ? textAt(twin, path) : undefined;
  };
}

export async function traced(
  renderer: Renderer,
  conditions: Conditions,
  output: Output,
  namespace: string,
): Promise<Located> {
  const spelled = located(output, namespace);
  const { generated, fields, held } = spelled;
  const isAccountedFor = (one: Generated): boolean =>
    !one.isNonce && [...held].some(([field, all]) => all.includes(one) && !isChecksum(field));
  const doubtful = generated.filter((one) => natureOf(one) === "password" && !isAccountedFor(one));
  if (doubtful.length === 0) return spelled;

  /** The words that `varied` make, in each field that does not plainly hold them. */
  async function wordsOf(varied: readonly Generated[]): Promise<string[]> {
    const otherText = await textsWithOnly(
      generated.filter((one) => !varied.includes(one)),
      renderer,
      conditions,
      output,
    );
    return fields.flatMap((field) => {
      const other = otherText(field) ?? field.text;
      if (other === field.text || isChecksum(field) || held.get(field)?.some((one) => varied.includes(one))) return [];
      const same = new Set(other.match(WORD));
      return field.text.match(WORD)?.find((word) => !same.has(word)) ?? [];
    });
  }
  // Most are calls that a template makes a second time for its checksum, and land nowhere else.
  const ofAll = await wordsOf(doubtful);
  if (ofAll.length === 0) return spelled;
  const hints = doubtful
    .slice(0, MOST_TRIED)
    .map(async (one) => [idOf(one), doubtful.length === 1 ? ofAll : await wordsOf([one])] as const);
  return located(output, namespace, new Map(await Promise.all(hints)));
}
