// What `gc` can remove from an engine.
import type { Garbage, Platform, Removable } from "../management.js";
import type { Engine } from "./engine.js";
import { findClusters } from "./inventory.js";
import { LABELS, Owned } from "./owned.js";

/** Also finds a cluster whose network was pruned while it was stopped. */
export async function removableClusters(engine: Engine): ReturnType<Platform["removableClusters"]> {
  const { Volumes } = await engine.api.listVolumes({ filters: { label: [LABELS.cluster] } });
  const names = new Map([
    ...(Volumes ?? []).map(({ Labels }) => [Labels[LABELS.clusterId] ?? "", Labels[LABELS.cluster] ?? ""] as const),
    ...(await findClusters(engine)).map(({ identity }) => [identity.clusterId, identity.name] as const),
  ]);
  return [...names].map(([clusterId, name]) => ({
    clusterId,
    name,
    remove: () => new Owned(engine, clusterId).removeAll(),
  }));
}

/** Node images come before the images that they were made from. */
export async function unusedImages({ api }: Engine): Promise<Removable<Garbage>[]> {
  const [images, containers] = await Promise.all([
    api.listImages({ filters: { label: [LABELS.baked] } }),
    api.listContainers({ all: true }),
  ]);
  const used = images.filter(({ Id }) => containers.some(({ ImageID }) => ImageID === Id));
  return images
    .filter((image) => !used.some(({ Id, ParentId }) => image.Id === Id || image.Id === ParentId))
    .flatMap(({ RepoTags, Size }) =>
      (RepoTags ?? []).filter((tag) => /^([^/]+\/)?localcluster\//.test(tag)).map((name) => ({ name, bytes: Size })),
    )
    .sort((a, b) => b.name.localeCompare(a.name))
    .map((image) => ({ kind: "image", ...image, remove: () => api.getImage(image.name).remove() }));
}

export async function unusedCaches({ api }: Engine): Promise<Removable<Garbage>[]> {
  const { Volumes } = await api.listVolumes({ filters: { label: [LABELS.cacheOf], dangling: ["true"] } });
  return (Volumes ?? []).map(({ Name, Labels }) => ({
    kind: "cache",
    name: Labels[LABELS.cacheOf] ?? Name,
    remove: () => api.getVolume(Name).remove(),
  }));
}
