import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Operation } from "../../operation.js";
import { withScratch } from "../../sources/cache.js";
import { type Path, valueAt } from "../../spec/unknown.js";
import { servedApis } from "../built-in-kinds.js";
import { keyOf, type Manifest } from "../manifest.js";
import { parseDocuments } from "../manifests/documents.js";
import { readText } from "../manifests/files.js";
import { type Declared, objectsIn } from "../manifests/objects.js";
import type { Setting, Traced } from "../render.js";
import { leavesOf } from "../secrets.js";
import type { AddonSpec } from "../spec.js";
import { fetchChart } from "./fetch.js";
import { findHelm, type Helm } from "./helm.js";
import { type Kept, keepRandomValues } from "./random-values.js";

type Template = (values: unknown) => Promise<Declared[]>;

async function templateOf(
  helm: Helm,
  spec: AddonSpec,
  setting: Setting,
  scratch: string,
  op: Operation,
): Promise<Template> {
  const files = (spec.valueYamlFiles ?? []).map(async (source, index) => {
    const path = join(scratch, `valueYamlFiles-${index}.yaml`);
    await writeFile(path, await readText(source, `valueYamlFiles[${index}]`, op));
    return path;
  });
  // Helm reads these lists as CSV.
  const quoted = (text: string): string => `"${text.replaceAll('"', '""')}"`;
  const valueFiles = (await Promise.all(files)).map((path) => `--values=${quoted(path)}`);
  const args = [
    ...["template", spec.name ?? setting.release, await fetchChart(helm, spec, scratch, op)],
    `--namespace=${setting.namespace}`,
    `--kube-version=${setting.kubernetesVersion}`,
    `--api-versions=${[...servedApis(setting.kubernetesVersion), ...(spec.apiVersions ?? [])].map(quoted).join(",")}`,
    ...(spec.skipCrds ? [] : ["--include-crds"]),
    ...[...valueFiles, "--values=-", "--skip-tests"],
  ];
  return async (values) => {
    const pieces = (await helm(args, JSON.stringify(values ?? {}))).split(/^(?=---\r?\n# Source: )/m);
    const nameOf = (piece: string): string => /^# Source: (.*?)\r?$/m.exec(piece)?.[1] ?? "chart";
    return objectsIn(pieces.flatMap((piece) => parseDocuments(piece, nameOf(piece))));
  };
}

/** `values`, with something else of the same form in place of each secret. */
function disguised(value: unknown, paths: readonly Path[]): unknown {
  if (paths.length === 0) return value;
  if (typeof value === "object" && value !== null) {
    const under = (key: string): Path[] => paths.filter(([first = key]) => first === key).map((path) => path.slice(1));
    const entries = Object.entries(value).map(([key, child]) => [key, disguised(child, under(key))] as const);
    return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  }
  if (typeof value !== "string") return typeof value === "number" ? value + 1 : value;
  const next = (letter: string): string =>
    ({ z: "a", Z: "A", 9: "1" })[letter] ?? String.fromCharCode(letter.charCodeAt(0) + 1);
  return /[a-z\d]/i.test(value) || value === "" ? value.replace(/[a-z\d]/gi, next) : `${value}x`;
}

/** A chart can do anything with a value. What it makes of a secret is whatever differs with another one. */
async function fieldsFromSecrets(
  template: Template,
  spec: AddonSpec,
  setting: Setting,
): Promise<(object: Manifest) => Path[]> {
  const paths = setting.secrets.filter(([name]) => name === "values").map((path) => path.slice(1));
  if (paths.length === 0) return () => [];
  const others = await template(disguised(spec.values, paths)).catch(() => []);
  const byKey = new Map(others.map(({ object }) => [keyOf(object), object]));
  return (object) => {
    const other = byKey.get(keyOf(object));
    return other
      ? leavesOf(object).filter((path) => !isDeepStrictEqual(valueAt(object, path), valueAt(other, path)))
      : [[]];
  };
}

export async function renderChart(
  spec: AddonSpec,
  setting: Setting,
  operation: Operation,
): Promise<{ objects: Traced[]; kept: Kept }> {
  const helm = await findHelm(setting.sources, operation);
  return withScratch(operation, async (scratch) => {
    const template = await templateOf(helm, spec, setting, scratch, operation);
    const again = async (): Promise<Manifest[]> => (await template(spec.values)).map(({ object }) => object);
    const [declared, second, fromSecrets] = await Promise.all([
      template(spec.values),
      again(),
      fieldsFromSecrets(template, spec, setting),
    ]);
    const first = declared.map(({ object }) => object);
    const secrets = first.map(fromSecrets);
    // A third rendering makes it unlikely that random text agrees by chance.
    const others = isDeepStrictEqual(first, second) ? [] : [second, await again()];
    const { kept, randomFields } = keepRandomValues(first, others, setting.kept);
    const objects = declared.map((one, at) => ({
      ...one,
      secrets: [...(secrets[at] ?? []), ...(randomFields[at] ?? [])],
    }));
    return { objects, kept };
  });
}
