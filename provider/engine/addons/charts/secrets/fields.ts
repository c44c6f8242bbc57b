// The fields that a chart makes from secret values, from generated ones, or from Secrets that it looks up.
import { keysIn, redactor, stringsIn } from "../../../base/redaction.js";
import { isRecord, type Path, valueAt } from "../../../base/unknown.js";
import { keyOf, type Manifest } from "../../manifest.js";
import type { Declared } from "../../manifests/objects.js";
import { decodedData, fieldsThat } from "../../secrets.js";
import { byCall, type Generated, natureOf } from "../generated.js";
import type { Located } from "../places.js";
import {
  type Conditions,
  isShared,
  type Output,
  type Renderer,
  sourceOf,
  type Template,
  unlessChartFails,
} from "../template.js";
import { disguised, otherShape, otherValues } from "./disguise.js";

/** The values that differ, and the maps and lists whose keys do. */
export function differences(own: unknown, other: unknown, path: Path = []): Path[] {
  const areAlike = (isRecord(own) && isRecord(other)) || (Array.isArray(own) && Array.isArray(other));
  if (!areAlike) return own === other ? [] : [path];
  const keys = Object.keys(own);
  if (keys.length !== Object.keys(other).length || keys.some((key) => !Object.hasOwn(other, key))) return [path];
  return keys.flatMap((key) => differences(Reflect.get(own, key), Reflect.get(other, key), [...path, key]));
}

const countIn = (all: readonly Declared[], source: string): number =>
  all.filter((one) => sourceOf(one) === source).length;

/** The secret fields of each of `declared`. `paths` lead to the secrets in `values`. */
export async function fieldsFromSecrets(
  declared: readonly Declared[],
  template: Template,
  values: unknown,
  paths: readonly Path[],
): Promise<Path[][]> {
  if (paths.length === 0) return [];
  const reshaped = await template(disguised(values, paths, otherShape)).catch(unlessChartFails);
  const others = reshaped ?? (await template(disguised(values, paths, otherValues)).catch(unlessChartFails)) ?? [];
  const byKey = new Map(others.map(({ object }) => [keyOf(object), object]));
  // Where the chart takes no other keys, its own are looked for.
  const hide = redactor([], reshaped ? [] : keysIn(paths.map((path) => valueAt(values, path))));
  const holdsKey = (text: string): boolean => hide(`.${text}`) !== `.${text}`;
  // A template that makes an object for each key can put that key anywhere in it.
  const sources = [...new Set(declared.map(sourceOf))];
  const looping = sources.filter((source) => countIn(others, source) > countIn(declared, source));
  return declared.map((one) => {
    const other = byKey.get(keyOf(one.object));
    if (!other || looping.includes(sourceOf(one))) return [[]];
    return [...differences(one.object, other), ...fieldsThat(holdsKey, one.object)];
  });
}

const SHORTEST = 4;

function secretsIn(answer: object | undefined): Manifest[] {
  const { kind, items = [] } = (answer ?? {}) as { kind?: string; items?: Manifest[] };
  if (kind === "SecretList") return items.map((item) => ({ ...item, apiVersion: "v1", kind: "Secret" }));
  return kind === "Secret" ? [answer as Manifest] : [];
}

/** What no message may show. */
export const secretTextsOf = ({ generated, lookups }: Pick<Output, "generated" | "lookups">): string[] => [
  ...generated.filter(isSecret).map(({ result }) => result),
  ...[...lookups.values()].flatMap(secretsIn).flatMap((secret) => [...decodedData(secret), ...stringsIn(secret.data)]),
];

const isSecret = (one: Generated): boolean => natureOf(one) !== "time" && !one.isNonce;

function withOtherData(answer: object | undefined): object | undefined {
  const other = (value: unknown): string => btoa(String(otherValues(atob(String(value)))).replace(/[^\0-\xff]/g, "x"));
  const change = ({ data, ...rest }: Manifest): object => ({
    ...rest,
    data: isRecord(data) ? Object.fromEntries(Object.entries(data).map(([key, value]) => [key, other(value)])) : data,
  });
  const secrets = secretsIn(answer).map(change);
  if (secrets.length === 0) return answer;
  return "items" in (answer as object) ? { ...answer, items: secrets } : secrets[0];
}

/** For each object of `output`: what differs when the generated values and the Secrets are others. */
export async function fieldsFromSources(
  renderer: Renderer,
  conditions: Conditions,
  output: Located,
): Promise<Path[][]> {
  const texts = secretTextsOf(output).filter((text) => text.length >= SHORTEST);
  if (texts.length === 0 && !output.generated.some(isSecret)) return [];
  const others = await renderer
    .render({
      ...conditions,
      recall: byCall(output.generated.filter((one) => !isSecret(one))),
      lookup: async (path) => withOtherData(await conditions.lookup(path)),
    })
    .catch(unlessChartFails);
  const holdsOne = (text: string): boolean => texts.some((secret) => text.includes(secret));
  return output.objects.map((declared, at) => {
    const { object } = declared;
    const other = others?.objects.length === output.objects.length ? others.objects[at] : undefined;
    // A chart that takes no other values leaves no way to tell, but a file in `crds/` is no template.
    if (other?.object.kind !== object.kind) return isShared(declared) ? [] : [[]];
    const plain = [...output.held].flatMap(([field, all]) =>
      field.object === object && all.some(isSecret) ? [field.path] : [],
    );
    return [...differences(object, other.object), ...plain, ...fieldsThat(holdsOne, object)];
  });
}
