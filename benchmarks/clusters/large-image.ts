import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeArchive } from "../../provider/engine/base/atomic-file.js";
import { digestOf } from "../../provider/engine/sources/download.js";
import { docker } from "../../tests/e2e/live-cluster.js";
import { waitOptions } from "../../tests/support/waiting.js";

const BYTES = 2e9;

/** Writes an image with one uncompressed layer of 2 GB, as `docker save` would, and returns its path. */
export async function writeLargeImage(directory: string): Promise<string> {
  const [filling = "", layer = "", image = ""] = ["filling", "layer", "large.tar"].map((name) => join(directory, name));
  writeFileSync(filling, "");
  truncateSync(filling, BYTES);
  const { signal } = waitOptions();
  await writeArchive(layer, [{ path: "filling", content: { file: filling } }], signal);
  const digest = `sha256:${await digestOf(layer)}`;
  const { Arch: architecture } = await (await docker()).version();
  const config = { architecture, os: "linux", rootfs: { type: "layers", diff_ids: [digest] } };
  const manifest = [{ Config: "config.json", RepoTags: ["large:1"], Layers: ["layer.tar"] }];
  const entries = [
    { path: "manifest.json", content: JSON.stringify(manifest) },
    { path: "config.json", content: JSON.stringify(config) },
    { path: "layer.tar", content: { file: layer } },
  ];
  await writeArchive(image, entries, signal);
  for (const file of [filling, layer]) rmSync(file);
  return image;
}
