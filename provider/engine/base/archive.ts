import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { type Duplex, pipeline as pipe, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Extract, extract, type Pack, pack } from "tar-stream";

export interface ArchiveEntry {
  readonly path: string;
  /** The bytes, or a file on this machine to stream them from. */
  readonly content: string | Buffer | { readonly file: string };
  readonly mode?: number;
}

async function fill(archive: Pack, entries: readonly ArchiveEntry[]): Promise<void> {
  for (const { path, content, mode = 0o644 } of entries) {
    const header = { name: path.replace(/^\//, ""), mode };
    if (typeof content === "string" || Buffer.isBuffer(content)) {
      // It fails with the archive, whose reader is told.
      archive.entry(header, content).on("error", () => undefined);
    } else {
      const entry = archive.entry({ ...header, size: (await stat(content.file)).size });
      await pipeline(createReadStream(content.file), entry as unknown as NodeJS.WritableStream);
    }
  }
  archive.finalize();
}

/** The entries of a tar stream that passes through `stages`. Each has to be read, or resumed, before the next comes. */
export function entriesIn(archive: Readable, ...stages: Duplex[]): Extract {
  const entries = extract();
  // A failure reaches the reader of the entries.
  pipe([archive, ...stages, entries as unknown as NodeJS.WritableStream], () => undefined);
  return entries;
}

/** A tar stream of files owned by root. */
export function archiveOf(entries: readonly ArchiveEntry[]): Readable {
  const archive = pack();
  fill(archive, entries).catch((error: Error) => archive.destroy(error));
  return Readable.from(archive, { objectMode: false });
}
