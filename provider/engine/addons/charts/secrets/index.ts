// What is secret in a chart's objects and errors: by its values, by what it generates, and by what it looks up.
import { InputError, messageOf } from "../../../base/errors.js";
import { memoize } from "../../../base/memoize.js";
import { HIDDEN, redactor } from "../../../base/redaction.js";
import type { Path } from "../../../base/unknown.js";
import { propertyAt } from "../../../spec/secret-names.js";
import type { Declared } from "../../manifests/objects.js";
import { outermost } from "../../secrets.js";
import type { RenderOptions } from "../../source.js";
import type { Located } from "../places.js";
import { type Conditions, type Renderer, RenderingError, type Template } from "../template.js";
import { disguised, otherValues } from "./disguise.js";
import { fieldsFromSecrets, fieldsFromSources, secretTextsOf } from "./fields.js";
import { namesFromSecrets } from "./names.js";

const inValues = ({ secrets }: RenderOptions): Path[] =>
  secrets.filter(([name]) => name === "values").map((path) => path.slice(1));

/** Only the values vary. Most ways to disguise the secrets give the same ones, and those are rendered once. */
const templateOf = (renderer: Renderer, conditions: Conditions): Template =>
  memoize(async (values: unknown) => (await renderer.render({ ...conditions, values })).objects, JSON.stringify);

/** The secret fields of each object in turn, and the objects whose names would give a secret away. */
export async function secretsOf(
  renderer: Renderer,
  conditions: Conditions,
  output: Located,
  options: RenderOptions,
): Promise<{ fields: Path[][]; refusals: Map<Declared, string> }> {
  const [template, paths] = [templateOf(renderer, conditions), inValues(options)];
  const [fromValues, fromSources, refusals] = await Promise.all([
    fieldsFromSecrets(output.objects, template, conditions.values, paths),
    fieldsFromSources(renderer, conditions, output),
    namesFromSecrets(output.objects, template, conditions.values, paths),
  ]);
  const distinct = (all: Path[]): Path[] => [...new Map(all.map((path) => [JSON.stringify(path), path])).values()];
  const fields = output.objects.map((_, at) =>
    outermost(distinct([...(fromValues[at] ?? []), ...(fromSources[at] ?? [])])),
  );
  return { fields, refusals };
}

const WORD = /\S+/g;
/** Helm names the template before it gives the reason. */
const PLACE =
  /^(?:chart: (?:template: |execution error at \(|YAML parse error on )?)?([\w./-]+\/templates\/[\w./-]+(?::\d+)*)/;

/** A chart's error can quote any part of a secret, in any form. What it also says with other secrets is safe to show. */
export async function withoutSecrets(
  thrown: unknown,
  renderer: Renderer,
  conditions: Conditions,
  options: RenderOptions,
): Promise<unknown> {
  const error =
    thrown instanceof RenderingError
      ? new InputError(thrown.problems.map(redactor(secretTextsOf(thrown.asked), [])))
      : thrown;
  const [template, paths, { values }] = [templateOf(renderer, conditions), inValues(options), conditions];
  if (paths.length === 0 || !(error instanceof InputError)) return error;
  const safe = new Set((await template(disguised(values, paths, otherValues)).then(() => "", messageOf)).match(WORD));
  const words = error.message.match(WORD) ?? [];
  if (words.filter((word) => safe.has(word)).length > words.length / 2) {
    return new InputError([error.message.replace(WORD, (word) => (safe.has(word) ? word : HIDDEN))]);
  }
  const properties = paths.map((path) => propertyAt(["values", ...path])).join(" or ");
  return new InputError([
    `${properties}: ${PLACE.exec(error.message)?.[1] ?? "the chart"} cannot be rendered with this secret. ` +
      "The reason may quote it, and is left out. To see the reason, try a value of the same form that is no secret.",
  ]);
}
