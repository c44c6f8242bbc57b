import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Pack, pack } from "tar-stream";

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

/** A tar stream of files owned by root. */
export function archiveOf(entries: readonly ArchiveEntry[]): Readable {
  const archive = pack();
  fill(archive, entries).catch((error: Error) => archive.destroy(error));
  return Readable.from(archive, { objectMode: false });
}
