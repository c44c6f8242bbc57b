import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory } from "../../base/cache.js";
import { messageOf } from "../../base/errors.js";
import { withLock } from "../../base/lock.js";
import type { Operation } from "../../base/operation.js";
import { connectPlatform } from "../../drivers/index.js";
import type { Garbage, Platform } from "../../drivers/management.js";
import { noSuchCluster } from "./find.js";

export interface GarbageRequest {
  /** With any, these clusters are the garbage, and nothing else is. */
  readonly clusters?: readonly string[];
  /** Also all downloads, and the pull-through caches that no cluster uses. */
  readonly caches?: boolean;
}

/** A younger partial download may still be growing. */
const ABANDONED_MS = 3_600_000;

async function namedClusters(platform: Platform, names: readonly string[], operation: Operation): Promise<Garbage[]> {
  const known = await platform.removableClusters();
  const knownNames = known.map(({ name }) => name);
  const unknown = names.find((name) => !knownNames.includes(name));
  if (unknown !== undefined) throw noSuchCluster(platform, unknown, knownNames);
  return [...new Set(names)]
    .flatMap((name) => known.filter((cluster) => cluster.name === name))
    .map(({ clusterId, remove, ...cluster }) => ({ ...cluster, remove: () => withLock(clusterId, operation, remove) }));
}

function downloads({ env }: Operation, all: boolean): Garbage[] {
  const directory = join(cacheDirectory(env), "sha256");
  return (existsSync(directory) ? readdirSync(directory) : []).flatMap((file): Garbage | [] => {
    const name = join(directory, file);
    const { size, mtimeMs } = statSync(name);
    const isDue = file.endsWith(".partial") ? Date.now() - mtimeMs > ABANDONED_MS : all;
    return isDue ? { kind: "download", name, bytes: size, remove: async () => rmSync(name, { force: true }) } : [];
  });
}

export async function removeGarbage(garbage: readonly Garbage[]): Promise<void> {
  const failures: Error[] = [];
  for (const { name, remove } of garbage)
    await remove().catch((cause: unknown) =>
      failures.push(new Error(`Could not remove ${name}: ${messageOf(cause)}`, { cause })),
    );
  if (failures.length > 0) throw new AggregateError(failures, failures.map(messageOf).join("\n"));
}

export async function findGarbage(request: GarbageRequest, operation: Operation): Promise<Garbage[]> {
  const { clusters = [], caches = false } = request;
  const platform = await connectPlatform(operation);
  if (clusters.length > 0) return namedClusters(platform, clusters, operation);
  return [...(await platform.unused({ caches })), ...downloads(operation, caches)];
}
