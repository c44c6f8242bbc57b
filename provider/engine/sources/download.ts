import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { codeOf, PermanentError } from "../errors.js";
import type { Operation } from "../operation.js";
import { byteReporter } from "../progress.js";
import { cacheDirectory } from "./cache.js";
import { type Transfer, transfer } from "./http.js";

export interface Download extends Transfer {
  readonly sha256: string;
  /** Its name in progress reports. */
  readonly label: string;
}

export function fetchText(url: string, operation: Operation): Promise<string> {
  return transfer({ url }, operation, (body) => text(body));
}

export async function digestOf(path: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(path)) hash.update(chunk);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
  return hash.digest("hex");
}

async function save(download: Download, path: string, operation: Operation): Promise<void> {
  await transfer(download, operation, async (body, headers) => {
    const hash = createHash("sha256");
    const report = byteReporter(operation, `downloading ${download.label}`, Number(headers.get("content-length")));
    async function* measured(): AsyncIterable<Uint8Array> {
      for await (const chunk of body) {
        hash.update(chunk);
        report(chunk.length);
        yield chunk;
      }
    }
    await pipeline(measured, createWriteStream(path));
    const actual = hash.digest("hex");
    if (actual !== download.sha256) throw new Error(`its SHA-256 is ${actual}, but ${download.sha256} was published`);
  });
}

/** The path of the file in the user's cache. A damaged copy is fetched again. */
export async function downloadVerified(download: Download, operation: Operation): Promise<string> {
  if (!/^[0-9a-f]{64}$/.test(download.sha256)) {
    throw new PermanentError(`The published digest of ${download.label} is not a SHA-256 digest.`);
  }
  const path = join(cacheDirectory(operation.env), "sha256", download.sha256);
  if ((await digestOf(path)) === download.sha256) return path;

  const partial = `${path}.${randomUUID()}.partial`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await save(download, partial, operation);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
  return path;
}
