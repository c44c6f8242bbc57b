import { isDeepStrictEqual } from "node:util";
import type { Operation } from "../../operation.js";
import { withScratch } from "../../sources/cache.js";
import type { Manifest } from "../manifest.js";
import type { Declared } from "../manifests/objects.js";
import type { Setting, Traced } from "../render.js";
import type { AddonSpec } from "../spec.js";
import { findHelm } from "./helm.js";
import { type Kept, keepRandomValues } from "./random-values.js";
import { errorWithoutSecrets } from "./secret-errors.js";
import { fieldsFromSecrets } from "./secret-fields.js";
import { namesFromSecrets } from "./secret-names.js";
import { type Template, templateOf } from "./template.js";

const objectsOf = (declared: readonly Declared[]): Manifest[] => declared.map(({ object }) => object);

/** Most ways to disguise the secrets give the same values, and those are rendered once. */
function remembering(template: Template): Template {
  const results = new Map<string, Promise<Declared[]>>();
  return (values) => {
    const result = results.get(JSON.stringify(values)) ?? template(values);
    results.set(JSON.stringify(values), result);
    return result;
  };
}

export async function renderChart(
  spec: AddonSpec,
  setting: Setting,
  operation: Operation,
): Promise<{ objects: Traced[]; kept: Kept }> {
  const { values } = spec;
  const paths = setting.secrets.filter(([name]) => name === "values").map((path) => path.slice(1));
  const helm = await findHelm(setting.sources, operation);
  return withScratch(operation, async (scratch) => {
    const unguarded = await templateOf(helm, spec, setting, scratch, operation);
    const remembered = remembering(unguarded);
    const template: Template = (given) =>
      unguarded(given).catch(async (error: unknown) => {
        throw await errorWithoutSecrets(error, remembered, values, paths);
      });
    const [first, second, fromSecrets] = await Promise.all([
      template(values),
      template(values),
      fieldsFromSecrets(remembered, values, paths),
    ]);
    const secrets = fromSecrets(first);
    const refusals = await namesFromSecrets({ first, second, template, remembered }, values, paths);
    // A third rendering makes it unlikely that random text agrees by chance.
    const others = isDeepStrictEqual(objectsOf(first), objectsOf(second)) ? [] : [second, await template(values)];
    const { kept, randomFields } = keepRandomValues(objectsOf(first), others.map(objectsOf), setting.kept);
    const objects = first.map((one, at) => ({
      ...one,
      secrets: [...(secrets[at] ?? []), ...(randomFields[at] ?? [])],
      refusal: refusals.get(one),
    }));
    return { objects, kept };
  });
}
