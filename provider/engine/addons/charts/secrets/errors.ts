// A chart's error can quote any part of a secret, in any form. What it also says with other secrets is safe to show.
import { InputError, messageOf } from "../../../base/errors.js";
import { HIDDEN } from "../../../base/redaction.js";
import type { Path } from "../../../base/unknown.js";
import { propertyAt } from "../../../spec/secret-names.js";
import type { Template } from "../template.js";
import { disguised, otherValues } from "./disguise.js";

const WORD = /\S+/g;
/** Helm names the template before it gives the reason. */
const PLACE =
  /^(?:chart: (?:template: |execution error at \(|YAML parse error on )?)?([\w./-]+\/templates\/[\w./-]+(?::\d+)*)/;

/** What to throw for `error`, which the real `values` gave. `paths` lead to the secrets in those. */
export async function errorWithoutSecrets(
  error: unknown,
  template: Template,
  values: unknown,
  paths: readonly Path[],
): Promise<unknown> {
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
