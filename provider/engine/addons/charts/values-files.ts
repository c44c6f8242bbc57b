// Helm is given copies of `valueYamlFiles`, since those may be URLs or in another encoding.
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { InputError, messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { nameOfUrl } from "../../sources/bundle/item.js";
import { parseDocuments } from "../manifests/documents.js";
import { isUrl, readText } from "../manifests/files.js";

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
    return new InputError([`${property}: ${messageOf(error)}`], { cause: error });
  }
  const reason = ofHelm.slice(ofHelm.lastIndexOf(basename(copy)) + basename(copy).length);
  const isNoMap = /cannot unmarshal \w+ into Go value of type map/.test(reason);
  return new InputError([`${property}: ${name}${isNoMap ? ": must map names to values, as in `size: 2`." : reason}`]);
}

export function copyValuesFiles(
  sources: readonly string[],
  scratch: string,
  operation: Operation,
): Promise<ValuesFile[]> {
  return Promise.all(
    sources.map(async (source, index): Promise<ValuesFile> => {
      const [property, copy] = [`valueYamlFiles[${index}]`, join(scratch, `valueYamlFiles-${index}.yaml`)];
      const text = await readText(source, property, operation);
      await writeFile(copy, text);
      return { property, name: isUrl(source) ? nameOfUrl(source) : source, text, copy };
    }),
  );
}

/** What to throw for an error of Helm's, which may be about one of `files`. */
export function namingItsFile(error: unknown, files: readonly ValuesFile[]): unknown {
  const file = files.find(({ copy }) => messageOf(error).includes(basename(copy)));
  return file ? complaintAbout(file, messageOf(error)) : error;
}
