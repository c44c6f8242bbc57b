// Reads single downloads from a bundle where they lie, without unpacking the rest.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { codeOf, PermanentError } from "../../base/errors.js";
import { sha256Of } from "../../base/fingerprint.js";
import { BLOCK, type BundleIndex, FORMAT, INDEX, indexSchema, roomFor } from "./format.js";
import type { Item } from "./item.js";

interface Bundle {
  readonly index: BundleIndex;
  readonly places: ReadonlyMap<string, { readonly start: number; readonly size: number }>;
}

const MAX_INDEX_BYTES = 64 * 2 ** 20;
export const MAKE_AGAIN = "Make it again with `localcluster bundle`";

export const bundleError = (path: string, problem: string): PermanentError =>
  new PermanentError(`sources.bundle: ${path} ${problem}`);

const damaged = (path: string, how: string): PermanentError =>
  bundleError(path, `is damaged: ${how}. Copy it again, or make it again with \`localcluster bundle\`.`);

async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** From the tar's first header. Nothing when that is not the index's. */
async function indexSize(file: FileHandle): Promise<number | undefined> {
  const header = (await bytesAt(file, 0, BLOCK)).toString("latin1");
  const size = Number.parseInt(header.slice(124, 136), 8);
  return header.startsWith(`${INDEX}\0`) && size >= 0 && size <= MAX_INDEX_BYTES ? size : undefined;
}

async function inFile<T>(path: string, read: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path);
  return read(file).finally(() => file.close());
}

export const isBundle = async (path: string): Promise<boolean> =>
  (await stat(path)).isFile() && (await inFile(path, indexSize)) !== undefined;

async function load(path: string, file: FileHandle): Promise<Bundle> {
  const size = await indexSize(file);
  if (size === undefined) throw bundleError(path, "is not a bundle. Name a file that `localcluster bundle` wrote.");
  const text = await bytesAt(file, BLOCK, size);
  const digest = sha256Of(text);
  if (`${await bytesAt(file, roomFor(size) + BLOCK, digest.length)}` !== digest) {
    throw damaged(path, "its index does not match its digest");
  }
  const content = JSON.parse(`${text}`) as { format?: unknown };
  if (content.format !== FORMAT) {
    throw bundleError(path, `has format ${content.format}, and this version reads format ${FORMAT}. ${MAKE_AGAIN}.`);
  }
  const index = indexSchema.safeParse(content).data;
  if (!index) throw damaged(path, "its index is not valid");

  const places = new Map<string, { start: number; size: number }>();
  let end = roomFor(size) + roomFor(digest.length);
  for (const blob of index.blobs) {
    places.set(blob.sha256, { start: end + BLOCK, size: blob.size });
    end += roomFor(blob.size);
  }
  if ((await file.stat()).size < end) throw damaged(path, "it is cut short");
  return { index, places };
}

const opened = new Map<string, Promise<Bundle>>();

export async function openBundle(path: string): Promise<Bundle> {
  try {
    const { ino, size, ctimeMs } = await stat(path);
    const version = JSON.stringify([path, ino, size, ctimeMs]);
    const bundle = opened.get(version) ?? inFile(path, (file) => load(path, file));
    opened.set(version, bundle);
    return await bundle;
  } catch (error) {
    const code = codeOf(error);
    if (!code) throw error;
    const problem = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
    throw bundleError(path, `${problem}. Make it with \`localcluster bundle\`, or correct the path.`);
  }
}

export const digestIn = ({ downloads }: BundleIndex, { keys }: Item): string | undefined =>
  keys.map((key) => downloads[key]?.sha256).find(Boolean);

/** The body fails at its end when it does not match its digest, so `receive` must read all of it. */
export async function readFromBundle<T>(
  path: string,
  item: Item,
  signal: AbortSignal,
  receive: (body: AsyncIterable<Uint8Array>, size: number) => Promise<T>,
): Promise<T> {
  const { index, places } = await openBundle(path);
  const digest = digestIn(index, item) ?? "";
  const place = places.get(digest);
  if (!place) {
    const made = [...index.kubernetesVersions.map((version) => `Kubernetes ${version}`), index.architecture].join(", ");
    throw bundleError(path, `does not hold ${item.name}. It was made for ${made}. ${MAKE_AGAIN}.`);
  }
  const { start, size } = place;
  async function* body(): AsyncIterable<Uint8Array> {
    const hash = createHash("sha256");
    for await (const chunk of size > 0 ? createReadStream(path, { start, end: start + size - 1, signal }) : []) {
      hash.update(chunk);
      yield chunk;
    }
    if (hash.digest("hex") !== digest) throw damaged(path, `${item.name} does not match its digest`);
  }
  return receive(body(), size);
}
