import type { ArchiveEntry } from "../base/archive.js";
import type { PulledImage } from "./registry.js";

const blobPath = (digest: string): string => `blobs/${digest.replace(":", "/")}`;

/** Docker's list can name an image by a tag only. */
function dockerEntry(name: string, { manifest }: PulledImage): object {
  const { config, layers } = JSON.parse(manifest.content.toString()) as {
    config: { digest: string };
    layers: { digest: string }[];
  };
  const [tagged = ""] = name.split("@");
  return {
    Config: blobPath(config.digest),
    RepoTags: /:[^/]+$/.test(tagged) ? [tagged] : [],
    Layers: layers.map(({ digest }) => blobPath(digest)),
  };
}

/** An OCI layout, which containerd reads, with the list that `docker load` and skopeo look for. */
export function imageArchive(images: readonly (readonly [name: string, image: PulledImage])[]): ArchiveEntry[] {
  // A name with a digest must lead to the very document that has it. containerd looks for it without the tag.
  const rootOf = (name: string, image: PulledImage): PulledImage["root"] =>
    name.includes("@") ? image.root : image.manifest;
  const manifests = images.map(([name, image]) => {
    const { mediaType, digest, content } = rootOf(name, image);
    const annotations = { "io.containerd.image.name": name.replace(/:[^/:@]+@/, "@") };
    return { mediaType, digest, size: content.length, annotations };
  });
  const blobs = new Map<string, ArchiveEntry["content"]>();
  for (const [name, image] of images) {
    for (const { digest, content } of [rootOf(name, image), image.manifest]) blobs.set(digest, content);
    for (const [digest, file] of image.blobs) blobs.set(digest, { file });
  }
  return [
    { path: "oci-layout", content: JSON.stringify({ imageLayoutVersion: "1.0.0" }) },
    { path: "index.json", content: JSON.stringify({ schemaVersion: 2, manifests }) },
    { path: "manifest.json", content: JSON.stringify(images.map(([name, image]) => dockerEntry(name, image))) },
    ...[...blobs].map(([digest, content]) => ({ path: blobPath(digest), content })),
  ];
}
