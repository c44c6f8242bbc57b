// `helm template`, with an addon's arguments.
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../errors.js";
import type { Operation } from "../../operation.js";
import { nameOfUrl } from "../../sources/bundle/item.js";
import { InputError } from "../../spec/validate.js";
import { toJson } from "../../yaml.js";
import { servedApis } from "../built-in-kinds.js";
import { parseDocuments } from "../manifests/documents.js";
import { isUrl, readText } from "../manifests/files.js";
import { type Declared, objectsIn } from "../manifests/objects.js";
import type { Setting } from "../render.js";
import type { AddonSpec } from "../spec.js";
import { fetchChart } from "./fetch.js";
import type { Helm } from "./helm.js";

export type Template = (values: unknown) => Promise<Declared[]>;

/** The template's file. */
export const sourceOf = ({ origin }: Declared): string => origin.replace(/:\d+( items\[\d+\])*$/, "");

interface ValuesFile {
  readonly property: string;
  /** As the user knows it. */
  readonly name: string;
  readonly text: string;
  /** What Helm is given. */
  readonly copy: string;
}

/** Helm names the copy, and counts lines from the start of a document, so our own parser is asked first. */
function complaintAbout({ property, name, text, copy }: ValuesFile, ofHelm: string): InputError {
  try {
    parseDocuments(text, name);
  } catch (error) {
    return new InputError([`${property}: ${messageOf(error)}`]);
  }
  const reason = ofHelm.slice(ofHelm.lastIndexOf(basename(copy)) + basename(copy).length);
  const isNoMap = /cannot unmarshal \w+ into Go value of type map/.test(reason);
  return new InputError([`${property}: ${name}${isNoMap ? ": must map names to values, as in `size: 2`." : reason}`]);
}

export async function templateOf(
  helm: Helm,
  spec: AddonSpec,
  setting: Setting,
  scratch: string,
  operation: Operation,
): Promise<Template> {
  const files = await Promise.all(
    (spec.valueYamlFiles ?? []).map(async (source, index): Promise<ValuesFile> => {
      const [property, copy] = [`valueYamlFiles[${index}]`, join(scratch, `valueYamlFiles-${index}.yaml`)];
      const text = await readText(source, property, operation);
      await writeFile(copy, text);
      return { property, name: isUrl(source) ? nameOfUrl(source) : source, text, copy };
    }),
  );
  // Helm reads these lists as CSV.
  const quoted = (text: string): string => `"${text.replaceAll('"', '""')}"`;
  const args = [
    ...["template", spec.name ?? setting.release, await fetchChart(helm, spec, scratch, operation)],
    `--namespace=${setting.namespace}`,
    `--kube-version=${setting.kubernetesVersion}`,
    `--api-versions=${[...servedApis(setting.kubernetesVersion), ...(spec.apiVersions ?? [])].map(quoted).join(",")}`,
    ...(spec.skipCrds ? [] : ["--include-crds"]),
    ...[...files.map(({ copy }) => `--values=${quoted(copy)}`), "--values=-", "--skip-tests"],
  ];
  return async (values) => {
    const output = await helm(args, toJson(values ?? {})).catch((error: unknown) => {
      const file = files.find(({ copy }) => messageOf(error).includes(basename(copy)));
      throw file ? complaintAbout(file, messageOf(error)) : error;
    });
    const pieces = output.split(/^(?=---\r?\n# Source: )/m);
    const fileOf = (piece: string): string => /^# Source: (.*?)\r?$/m.exec(piece)?.[1] ?? "chart";
    return objectsIn(pieces.flatMap((piece) => parseDocuments(piece, fileOf(piece))));
  };
}
