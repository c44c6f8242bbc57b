import { stat } from "node:fs/promises";
import { writeArchive } from "../../base/atomic-file.js";
import { sha256Of } from "../../base/fingerprint.js";
import type { Operation } from "../../base/operation.js";
import { digestOf } from "../download.js";
import { type BundleIndex, FORMAT, INDEX } from "./format.js";
import { readRecording } from "./recording.js";

/** Writes all that the operation has recorded. Of two downloads with one key, the later counts. */
export async function writeBundle(
  path: string,
  about: Omit<BundleIndex, "format" | "downloads" | "blobs">,
  operation: Operation,
): Promise<void> {
  const { signal } = operation;
  const recorded = (await readRecording(operation)).flatMap(({ download }) => download ?? []);
  const byKey = new Map(recorded.flatMap((download) => download.keys.map((key) => [key, download] as const)));
  const digests = new Map<string, string>();
  const downloads: BundleIndex["downloads"] = {};
  for (const [key, { name, file }] of byKey) {
    signal.throwIfAborted();
    const sha256 = digests.get(file) ?? (await digestOf(file));
    if (!sha256)
      throw new Error(`${name} was removed from the cache while the bundle was being made. Run the command again.`);
    digests.set(file, sha256);
    downloads[key] = { name, sha256 };
  }

  const files = [...new Map([...digests].map(([file, sha256]) => [sha256, file]))];
  const blobs = await Promise.all(files.map(async ([sha256, file]) => ({ sha256, size: (await stat(file)).size })));
  const index = JSON.stringify({ format: FORMAT, ...about, downloads, blobs } satisfies BundleIndex, undefined, 1);
  const entries = [
    { path: INDEX, content: index },
    { path: `${INDEX}.sha256`, content: sha256Of(index) },
    ...files.map(([sha256, file]) => ({ path: `sha256/${sha256}`, content: { file } })),
  ];
  await writeArchive(path, entries, signal);
}
