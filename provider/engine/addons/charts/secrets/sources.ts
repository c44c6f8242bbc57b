// The fields that a chart makes from generated values, or from Secrets that it looks up.
import { stringsIn } from "../../../base/redaction.js";
import { isRecord, type Path } from "../../../base/unknown.js";
import type { Manifest } from "../../manifest.js";
import { decodedData, fieldsThat } from "../../secrets.js";
import { byCall, type Generated, natureOf } from "../generated.js";
import type { Field } from "../places.js";
import { isShared } from "../revise.js";
import { type Conditions, type Output, type Renderer, unlessChartFails } from "../template.js";
import { otherValues } from "./disguise.js";
import { differences } from "./fields.js";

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

/** For each object of `output`: what differs when those are others. `held` has the fields that plainly hold one. */
export async function fieldsFromSources(
  renderer: Renderer,
  conditions: Conditions,
  output: Output,
  held: ReadonlyMap<Field, Generated[]>,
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
    const plain = [...held].flatMap(([field, all]) =>
      field.object === object && all.some(isSecret) ? [field.path] : [],
    );
    return [...differences(object, other.object), ...plain, ...fieldsThat(holdsOne, object)];
  });
}
