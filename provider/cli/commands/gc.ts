import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory } from "../../engine/base/cache.js";
import { messageOf } from "../../engine/base/errors.js";
import { withLock } from "../../engine/base/lock.js";
import type { Operation } from "../../engine/base/operation.js";
import { megabytes } from "../../engine/base/progress.js";
import { type Engine, findEngine } from "../../engine/drivers/docker/engine.js";
import { findClusters } from "../../engine/drivers/docker/inventory.js";
import { LABELS, Owned } from "../../engine/drivers/docker/owned.js";
import { suggest } from "../../engine/spec/properties.js";
import { printJson, printTable } from "../terminal.js";

interface Garbage {
  readonly kind: "cluster" | "image" | "cache" | "download";
  readonly name: string;
  readonly bytes?: number;
  remove(): Promise<unknown>;
}

interface Options {
  readonly yes?: boolean;
  readonly json?: boolean;
  readonly caches?: boolean;
}

/** A younger one may still be growing. */
const ABANDONED_MS = 3_600_000;

/** Also finds a cluster whose network was pruned while it was stopped. */
async function namedClusters(engine: Engine, names: readonly string[], operation: Operation): Promise<Garbage[]> {
  const { Volumes } = await engine.api.listVolumes({ filters: { label: [LABELS.cluster] } });
  const known = new Map([
    ...(Volumes ?? []).map(({ Labels }) => [Labels[LABELS.clusterId] ?? "", Labels[LABELS.cluster] ?? ""] as const),
    ...(await findClusters(engine)).map(({ identity }) => [identity.clusterId, identity.name] as const),
  ]);
  return [...new Set(names)].flatMap((name) => {
    const ids = [...known].flatMap(([id, each]) => (each === name ? id : []));
    const advice = known.size > 0 ? suggest(name, [...known.values()]) : "Check DOCKER_HOST and the Docker context.";
    if (ids.length === 0)
      throw new Error(`The engine at ${engine.record.host} has no cluster called "${name}". ${advice}`);
    return ids.map((clusterId) => ({
      kind: "cluster" as const,
      name,
      remove: () => withLock(clusterId, operation, () => new Owned(engine, clusterId).removeAll()),
    }));
  });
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

function downloads({ env }: Operation, all: boolean): Garbage[] {
  const directory = join(cacheDirectory(env), "sha256");
  return (existsSync(directory) ? readdirSync(directory) : []).flatMap((file) => {
    const name = join(directory, file);
    const { size, mtimeMs } = statSync(name);
    const isDue = file.endsWith(".partial") ? Date.now() - mtimeMs > ABANDONED_MS : all;
    return isDue
      ? { kind: "download" as const, name, bytes: size, remove: async () => rmSync(name, { force: true }) }
      : [];
  });
}

export async function gc(operation: Operation, names: string[], { yes, json, caches = false }: Options): Promise<void> {
  const engine = await findEngine(operation.env);
  const garbage =
    names.length > 0
      ? await namedClusters(engine, names, operation)
      : [
          ...(await unusedImages(engine)),
          ...(caches ? await unusedCaches(engine) : []),
          ...downloads(operation, caches),
        ];

  if (json) printJson(garbage);
  else
    printTable(
      garbage.map(({ kind, name, bytes }) => [kind, name, bytes === undefined ? "" : `${megabytes(bytes)} MB`]),
    );
  if (garbage.length === 0) return operation.status("There is nothing to remove.");
  if (!yes) return operation.status("Nothing was removed. Add --yes to remove these.");

  const failures: string[] = [];
  for (const { name, remove } of garbage)
    await remove().catch((error: unknown) => failures.push(`${name}: ${messageOf(error)}`));
  if (failures.length > 0) throw new Error(failures.join("\n"));
  operation.status(
    `Removed.${names.length > 0 ? " If a stack still lists the cluster, `pulumi up --refresh` there makes a new one." : ""}`,
  );
}
