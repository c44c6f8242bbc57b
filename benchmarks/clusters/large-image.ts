import { createHash } from "node:crypto";
import { createWriteStream, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type ArchiveEntry, archiveOf } from "../../provider/engine/archive.js";
import { docker } from "../../tests/e2e/live-cluster.js";

const BYTES = 2e9;

/** Returns the archive's digest. */
async function pack(file: string, entries: ArchiveEntry[]): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(
    archiveOf(entries).on("data", (chunk) => hash.update(chunk)),
    createWriteStream(file),
  );
  return `sha256:${hash.digest("hex")}`;
}

/** Writes an image with one uncompressed layer of 2 GB, as `docker save` would, and returns its path. */
export async function writeLargeImage(directory: string): Promise<string> {
  const [filling = "", layer = "", image = ""] = ["filling", "layer", "large.tar"].map((name) => join(directory, name));
  writeFileSync(filling, "");
  truncateSync(filling, BYTES);
  const digest = await pack(layer, [{ path: "filling", content: { file: filling } }]);
  const { Arch: architecture } = await (await docker()).version();
  const config = { architecture, os: "linux", rootfs: { type: "layers", diff_ids: [digest] } };
  const manifest = [{ Config: "config.json", RepoTags: ["large:1"], Layers: ["layer.tar"] }];
  await pack(image, [
    { path: "manifest.json", content: JSON.stringify(manifest) },
    { path: "config.json", content: JSON.stringify(config) },
    { path: "layer.tar", content: { file: layer } },
  ]);
  for (const file of [filling, layer]) rmSync(file);
  return image;
}
