import type { ArchiveEntry } from "../archive.js";
import type { Operation } from "../operation.js";
import type { Sources } from "../spec/sources.js";
import { naming } from "./advice.js";
import { isNotFound } from "./http.js";
import { type ImageLocation, ImagePuller, type PulledImage } from "./registry.js";
import type { Release } from "./releases.js";

const UPSTREAM = "registry.k8s.io";

/** Where to look for one of Kubernetes' own images, in order. */
export function locationsOf(image: string, { imageRepository = UPSTREAM, images }: Sources): ImageLocation[] {
  const [path = "", tag = ""] = image.slice(UPSTREAM.length + 1).split(":");
  const [host = "", ...prefix] = imageRepository.split("/");
  const registry = images[host] ?? `https://${host === "docker.io" ? "registry-1.docker.io" : host}`;
  // In a repository of the user's, kubeadm expects coredns/coredns as plain coredns. Mirrors come in both forms.
  const paths = new Set(imageRepository === UPSTREAM ? [path] : [path.split("/").at(-1), path]);
  return [...paths].map((each) => ({ registry, repository: [...prefix, each].join("/"), tag }));
}

function pullFirst(puller: ImagePuller, [first, ...others]: ImageLocation[]): Promise<PulledImage> {
  return puller.pull(first as ImageLocation).catch((error: unknown) => {
    if (others.length === 0 || !isNotFound(error)) throw error;
    return pullFirst(puller, others);
  });
}

/**
 * Kubernetes' own images as the entries of an OCI archive. They keep their upstream names wherever they came
 * from, so that a change of `sources` changes nothing inside a cluster.
 */
export async function downloadImages(names: string[], release: Release, operation: Operation): Promise<ArchiveEntry[]> {
  const puller = new ImagePuller(release.architecture, operation);
  const pulls = names.map((name) => pullFirst(puller, locationsOf(name, release.sources)));
  const images = await naming("sources.imageRepository or sources.images", Promise.all(pulls));

  const blobPath = (digest: string): string => `blobs/${digest.replace(":", "/")}`;
  const manifests = images.map(({ manifest: { mediaType, digest, content } }, index) => ({
    mediaType,
    digest,
    size: content.length,
    annotations: { "io.containerd.image.name": names[index] },
  }));
  const blobs = new Map(images.flatMap((image) => [...image.blobs]));
  return [
    { path: "oci-layout", content: JSON.stringify({ imageLayoutVersion: "1.0.0" }) },
    { path: "index.json", content: JSON.stringify({ schemaVersion: 2, manifests }) },
    ...images.map(({ manifest }) => ({ path: blobPath(manifest.digest), content: manifest.content })),
    ...[...blobs].map(([digest, file]) => ({ path: blobPath(digest), content: { file } })),
  ];
}
