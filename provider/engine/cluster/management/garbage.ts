import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory } from "../../base/cache.js";
import { messageOf } from "../../base/errors.js";
import { withLock } from "../../base/lock.js";
import type { Operation } from "../../base/operation.js";
import type { Garbage, Platform, Removable } from "../../drivers/management.js";
import { connectPlatforms, noSuchCluster } from "./find.js";

export interface GarbageRequest {
  /** With any, these clusters are the garbage, and nothing else is. */
  readonly clusters?: readonly string[];
  /** Also all downloads, and the pull-through caches that no cluster uses. */
  readonly caches?: boolean;
}

/** A younger partial download may still be growing. */
const ABANDONED_MS = 3_600_000;

async function namedClusters(
  platforms: readonly Platform[],
  names: readonly string[],
  operation: Operation,
): Promise<Removable<Garbage>[]> {
  const known = (await Promise.all(platforms.map((platform) => platform.removableClusters()))).flat();
  const knownNames = known.map(({ name }) => name);
  return [...new Set(names)].flatMap((name) => {
    if (!knownNames.includes(name)) throw noSuchCluster(platforms, name, knownNames);
    return known
      .filter((cluster) => cluster.name === name)
      .map(({ clusterId, remove }) => ({
        kind: "cluster",
        name,
        remove: () => withLock(clusterId, operation, remove),
      }));
  });
}

function downloads({ env }: Operation, all: boolean): Removable<Garbage>[] {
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

async function removeAll(garbage: readonly Removable<Garbage>[]): Promise<void> {
  const failures: Error[] = [];
  for (const { name, remove } of garbage)
    await remove().catch((cause: unknown) =>
      failures.push(new Error(`Could not remove ${name}: ${messageOf(cause)}`, { cause })),
    );
  if (failures.length > 0) throw new AggregateError(failures, failures.map(messageOf).join("\n"));
}

/** Changes nothing. The result's `remove` removes exactly its `items`, and goes on past one that fails. */
export async function findGarbage(
  { clusters = [], caches = false }: GarbageRequest,
  operation: Operation,
): Promise<Removable<{ items: Garbage[] }>> {
  const platforms = await connectPlatforms(operation);
  const garbage =
    clusters.length > 0
      ? await namedClusters(platforms, clusters, operation)
      : [
          ...(await Promise.all(platforms.map((each) => each.unused({ caches })))).flat(),
          ...downloads(operation, caches),
        ];
  return { items: garbage.map(({ remove, ...item }) => item), remove: () => removeAll(garbage) };
}
