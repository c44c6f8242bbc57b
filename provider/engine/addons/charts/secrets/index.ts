// What is secret in a chart's objects and errors: by its values, by what it generates, and by what it looks up.

import { InputError } from "../../../base/errors.js";
import { redactor } from "../../../base/redaction.js";
import type { Path } from "../../../base/unknown.js";
import type { Declared } from "../../manifests/objects.js";
import { outermost } from "../../secrets.js";
import type { RenderOptions } from "../../source.js";
import type { Generated } from "../generated.js";
import type { Field } from "../places.js";
import { type Conditions, type Output, type Renderer, RenderingError, type Template } from "../template.js";
import { errorWithoutSecrets } from "./errors.js";
import { fieldsFromSecrets } from "./fields.js";
import { namesFromSecrets } from "./names.js";
import { fieldsFromSources, secretTextsOf } from "./sources.js";

const inValues = ({ secrets }: RenderOptions): Path[] =>
  secrets.filter(([name]) => name === "values").map((path) => path.slice(1));

/** Only the values vary. Most ways to disguise the secrets give the same ones, and those are rendered once. */
function templateOf(renderer: Renderer, conditions: Conditions): Template {
  const results = new Map<string, Promise<Declared[]>>();
  return (values) => {
    const key = JSON.stringify(values);
    const result = results.get(key) ?? renderer.render({ ...conditions, values }).then(({ objects }) => objects);
    results.set(key, result);
    return result;
  };
}

/** The secret fields of each object in turn, and the objects whose names would give a secret away. */
export async function secretsOf(
  renderer: Renderer,
  conditions: Conditions,
  output: Output,
  held: ReadonlyMap<Field, Generated[]>,
  options: RenderOptions,
): Promise<{ fields: Path[][]; refusals: Map<Declared, string> }> {
  const [template, paths] = [templateOf(renderer, conditions), inValues(options)];
  const [fromValues, fromSources, refusals] = await Promise.all([
    fieldsFromSecrets(template, conditions.values, paths).then((find) => find(output.objects)),
    fieldsFromSources(renderer, conditions, output, held),
    namesFromSecrets(output.objects, template, conditions.values, paths),
  ]);
  const distinct = (all: Path[]): Path[] => [...new Map(all.map((path) => [JSON.stringify(path), path])).values()];
  const fields = output.objects.map((_, at) =>
    outermost(distinct([...(fromValues[at] ?? []), ...(fromSources[at] ?? [])])),
  );
  return { fields, refusals };
}

/** What to throw for a rendering's `error`. */
export function withoutSecrets(
  error: unknown,
  renderer: Renderer,
  conditions: Conditions,
  options: RenderOptions,
): Promise<unknown> {
  const hidden =
    error instanceof RenderingError
      ? new InputError(error.problems.map(redactor(secretTextsOf(error.asked), [])))
      : error;
  return errorWithoutSecrets(hidden, templateOf(renderer, conditions), conditions.values, inValues(options));
}
