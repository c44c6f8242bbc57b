// An engine as the `localcluster` command sees it: its clusters, their logs, and what `gc` can remove.
import type { Operation } from "../../base/operation.js";
import { ContainerHost } from "../../transport/container-host.js";
import type { Garbage, LogReaders, Platform } from "../management.js";
import { type Engine, findEngine } from "./engine.js";
import { findClusters, type ListedCluster, readKeys } from "./inventory.js";
import { LABELS, Owned } from "./owned.js";
import { attachTerminal } from "./terminal.js";

/** For a summary of the cluster and its engine, and the output of each of its containers. */
async function logReaders(engine: Engine, { identity, nodes }: ListedCluster, lines: number): Promise<LogReaders> {
  const containers = await new Owned(engine, identity.clusterId).containers();
  const logs = containers.map(({ Id, Names }) => [
    `containers${Names[0]}.log`,
    async () => {
      const framed = await engine.api.getContainer(Id).logs({ stdout: true, stderr: true, tail: lines });
      // Without a terminal, each line comes behind a header of eight bytes.
      // biome-ignore lint/suspicious/noControlCharactersInRegex: the header is binary
      return Buffer.from(framed.toString("latin1").replace(/[\x01\x02]\0\0\0[\s\S]{4}/g, ""), "latin1").toString();
    },
  ]);
  const summary = async (): Promise<string> => {
    const { ServerVersion, OperatingSystem, KernelVersion, CgroupVersion, Driver } = await engine.api.info();
    const { architecture, cpus, memory } = engine;
    const about = { ServerVersion, OperatingSystem, KernelVersion, CgroupVersion, Driver, architecture, cpus, memory };
    const listed = containers.map(({ Names, Image, Status }) => [Names[0], Image, Status]);
    return JSON.stringify({ identity, nodes, engine: about, containers: listed }, undefined, 2);
  };
  return { "cluster.json": summary, ...Object.fromEntries(logs) };
}

/** Also finds a cluster whose network was pruned while it was stopped. */
async function removableClusters(engine: Engine): ReturnType<Platform["removableClusters"]> {
  const { Volumes } = await engine.api.listVolumes({ filters: { label: [LABELS.cluster] } });
  const names = new Map([
    ...(Volumes ?? []).map(({ Labels }) => [Labels[LABELS.clusterId] ?? "", Labels[LABELS.cluster] ?? ""] as const),
    ...(await findClusters(engine)).map(({ identity }) => [identity.clusterId, identity.name] as const),
  ]);
  return [...names].map(([clusterId, name]) => ({
    kind: "cluster",
    clusterId,
    name,
    remove: () => new Owned(engine, clusterId).removeAll(),
  }));
}

/** Node images come before the images that they were made from. */
async function unusedImages({ api }: Engine): Promise<Garbage[]> {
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

async function unusedCaches({ api }: Engine): Promise<Garbage[]> {
  const { Volumes } = await api.listVolumes({ filters: { label: [LABELS.cacheOf], dangling: ["true"] } });
  return (Volumes ?? []).map(({ Name, Labels }) => ({
    kind: "cache",
    name: Labels[LABELS.cacheOf] ?? Name,
    remove: () => api.getVolume(Name).remove(),
  }));
}

/** The engine that the environment points at. */
export async function connectPlatform({ env }: Operation): Promise<Platform> {
  const engine = await findEngine(env);
  return {
    description: `the container engine at ${engine.record.host}`,
    advice: "To use another engine, set DOCKER_HOST or switch the Docker context.",
    clusters: async () =>
      (await findClusters(engine)).map((cluster) => ({
        ...cluster,
        location: { driver: engine.kind, engine: engine.record },
        readKeys: () => readKeys(engine, cluster),
        host: (name) => new ContainerHost(engine, name),
        attach: (...args) => attachTerminal(engine, ...args),
        logReaders: (lines) => logReaders(engine, cluster, lines),
      })),
    removableClusters: () => removableClusters(engine),
    unused: async ({ caches }) => [...(await unusedImages(engine)), ...(caches ? await unusedCaches(engine) : [])],
  };
}
