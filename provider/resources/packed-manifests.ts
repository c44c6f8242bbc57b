// Pulumi's SDK takes about 30 bytes of memory for each one that it sends, so large manifests travel compressed.
import { Output } from "@pulumi/pulumi/output.js";
import { addons, fromGzipBase64, isRecord, toGzipBase64 } from "../engine/index.js";
import type { Props } from "./provider.js";

/** What is smaller stays as it is, where a transformation can edit it. */
const [LARGE_YAML, LARGE_CRD] = [1_000_000, 20_000];

const packed = (text: string): object => ({ __gzip: toGzipBase64(text, { level: 1 }) });

const textIn = (value: unknown): string | undefined =>
  isRecord(value) && typeof value.__gzip === "string" ? fromGzipBase64(value.__gzip) : undefined;

/** Whether JSON holds all of it, so that it has no output or promise. */
function isPlain(value: unknown): boolean {
  if (value === null || value === undefined) return true;
  if (typeof value !== "object") return ["string", "boolean"].includes(typeof value) || Number.isFinite(value);
  return (
    [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(value)) &&
    Object.values(value).every(isPlain)
  );
}

/** One character past the limit is enough for the provider to refuse it. */
const packYaml = (yaml: unknown): unknown =>
  typeof yaml === "string" && yaml.length > LARGE_YAML ? packed(yaml.slice(0, addons.LIMITS.totalBytes + 1)) : yaml;

function packObject(object: unknown): unknown {
  const json =
    isRecord(object) && object.kind === "CustomResourceDefinition" && isPlain(object) ? JSON.stringify(object) : "";
  return json.length > LARGE_CRD ? packed(json) : object;
}

const packObjs = (objs: unknown): unknown => (Array.isArray(objs) ? objs.map(packObject) : objs);

function whenKnown(input: unknown, pack: (value: unknown) => unknown): unknown {
  if (Output.isInstance(input)) return input.apply(pack);
  return input instanceof Promise ? input.then(pack) : pack(input);
}

/** In the program. */
export const withPackedManifests = <T extends { yaml?: unknown; objs?: unknown }>(args: T): T => ({
  ...args,
  yaml: whenKnown(args.yaml, packYaml),
  objs: whenKnown(args.objs, packObjs),
});

/** In the provider: the arguments as the user gave them. */
export function withUnpackedManifests(news: Props): Props {
  const { yaml, objs } = news;
  function unpackObject(object: unknown): unknown {
    const json = textIn(object);
    return json === undefined ? object : JSON.parse(json);
  }
  return {
    ...news,
    ...(yaml !== undefined && { yaml: textIn(yaml) ?? yaml }),
    ...(Array.isArray(objs) && { objs: objs.map(unpackObject) }),
  };
}
