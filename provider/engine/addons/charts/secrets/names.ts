// The names that a chart makes from secrets. Only a secret that is one text or number counts: Pulumi marks all of a
// map when any part of it is secret, and then nobody can tell the name in it from the password.
import { inBase64 } from "../../../base/redaction.js";
import { type Path, valueAt } from "../../../base/unknown.js";
import { propertyAt, SECRET_NAME_ADVICE } from "../../../spec/secret-names.js";
import { field, keyOf, type Manifest } from "../../manifest.js";
import type { Declared } from "../../manifests/objects.js";
import { NAMING_FIELDS } from "../../secrets.js";
import { sourceOf, type Template, unlessChartFails } from "../template.js";
import { disguised, otherValues } from "./disguise.js";

const [SHORTEST, TELLING] = [4, 16];

const lettersOf = (text: unknown): string =>
  String(text)
    .toLowerCase()
    .replace(/[^a-z\d]/g, "");

function spellsOut(name: unknown, secret: unknown): boolean {
  const starts = [secret, inBase64(String(secret))].map((text) => lettersOf(text).slice(0, TELLING));
  return starts.some((start) => start.length >= SHORTEST && lettersOf(name).includes(start));
}

const idOf = ({ object }: Declared): string => `${object.apiVersion} ${keyOf(object)}`;

/** The objects of `own` that `other` lacks, each with the one that it has in that place, if that looks the same. */
function renamed(own: readonly Declared[], other: readonly Declared[]): [Declared, Manifest | undefined][] {
  const without = (all: readonly Declared[], known: readonly Declared[]): Declared[] => {
    const ids = new Set(known.map(idOf));
    return all.filter((one) => !ids.has(idOf(one)));
  };
  const come = without(other, own);
  return without(own, other).map((one) => {
    const { kind, metadata } = one.object;
    const at = come.findIndex(
      (each) =>
        sourceOf(each) === sourceOf(one) && (each.object.kind === kind || each.object.metadata.name === metadata.name),
    );
    return [one, at < 0 ? undefined : come.splice(at, 1)[0]?.object];
  });
}

/** The refusal for each of `declared` that is named after a secret. `paths` lead to the secrets in `values`. */
export async function namesFromSecrets(
  declared: readonly Declared[],
  template: Template,
  values: unknown,
  paths: readonly Path[],
): Promise<Map<Declared, string>> {
  const single = paths.filter((path) => ["string", "number"].includes(typeof valueAt(values, path)));
  if (single.length === 0) return new Map();
  const spelledIn = (name: unknown): Path[] => single.filter((path) => spellsOut(name, valueAt(values, path)));

  const others = (await template(disguised(values, single, otherValues)).catch(unlessChartFails)) ?? [];
  const found = renamed(declared, others).flatMap(([one, twin]) => {
    const path = NAMING_FIELDS.find((each) => {
      const [name, otherName] = [field(one.object, each), field(twin, each)];
      return twin === undefined ? spelledIn(name).length > 0 : name !== otherName;
    });
    if (!path) return [];
    const spelled = spelledIn(field(one.object, path));
    const properties = (spelled.length > 0 ? spelled : single).map((each) => propertyAt(["values", ...each]));
    const use = `the chart makes ${path} from this secret, at ${one.origin}.`;
    return [[one, `${properties.join(" or ")}: ${use} ${SECRET_NAME_ADVICE}`] as const];
  });
  return new Map(found);
}
