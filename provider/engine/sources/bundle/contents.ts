// What nodes take from a bundle in place of downloading it themselves.
import { existsSync } from "node:fs";
import { join } from "node:path";
import pMap from "p-map";
import type { ArchiveEntry } from "../../base/archive.js";
import { writeArchive } from "../../base/atomic-file.js";
import { cacheDirectory } from "../../base/cache.js";
import { sha256Of } from "../../base/fingerprint.js";
import type { Operation } from "../../base/operation.js";
import { UPSTREAM } from "../../spec/sources.js";
import { downloadVerified } from "../download.js";
import { downloadImage } from "../images.js";
import type { Architecture } from "../releases.js";
import { DISTRIBUTIONS } from "./distributions.js";
import { imageItem, itemAt } from "./item.js";
import { bundleError, digestIn, MAKE_AGAIN, openBundle } from "./read.js";

/** False without a bundle. */
export async function isMissingFromBundle(url: string, operation: Operation): Promise<boolean> {
  const path = operation.outbound?.bundle;
  return path !== undefined && !digestIn((await openBundle(path)).index, itemAt(url, operation));
}

/** The partial package archive, with paths from its root. Nothing without a bundle. */
export async function bundledPackages(
  { suite, architecture }: { suite: string; architecture: Architecture },
  operation: Operation,
): Promise<ArchiveEntry[] | undefined> {
  const path = operation.outbound?.bundle;
  if (!path) return undefined;
  const { index } = await openBundle(path);
  if (index.packages?.suite !== suite || index.architecture !== architecture) {
    const held = index.packages ? `packages for ${index.packages.suite} on ${index.architecture}` : "no packages";
    const [name] = Object.entries(DISTRIBUTIONS).find(([, each]) => each.suite === suite) ?? [];
    const advice = name
      ? `${MAKE_AGAIN} and --distribution ${name} --arch ${architecture}.`
      : `Bundles serve nodes that run ${Object.keys(DISTRIBUTIONS).join(" or ")}.`;
    throw bundleError(path, `holds ${held}, but the node runs ${suite} on ${architecture}. ${advice}`);
  }
  const unpack = async ([label, sha256]: [string, string]): Promise<ArchiveEntry> => ({
    path: label,
    content: { file: await downloadVerified({ url: `file:///${label}`, sha256, label }, operation) },
  });
  return pMap(Object.entries(index.packages.files), unpack, { concurrency: 4 });
}

/** The lines of a sources.list for those entries, once they are under `root` on a node. */
export function aptSourcesFor(entries: readonly ArchiveEntry[], root: string): string[] {
  const components = new Map<string, string[]>();
  for (const { path } of entries) {
    const [, suite, component] = /^dists\/([^/]+)\/([^/]+)\/binary-/.exec(path) ?? [];
    if (suite && component) components.set(suite, [...(components.get(suite) ?? []), component]);
  }
  // A bundle has no translations, and outlives the expiry of some indexes. Their signatures are still checked.
  const options = "[target=Packages check-valid-until=no]";
  return [...components].map(([suite, each]) => `deb ${options} file:${root} ${suite} ${each.join(" ")}`);
}

/** An archive in the cache for each of the workloads' images. None without a bundle. */
export async function bundledImageArchives(operation: Operation): Promise<string[]> {
  const { outbound, env, signal } = operation;
  if (!outbound?.bundle) return [];
  const { index } = await openBundle(outbound.bundle);
  const { architecture } = index;
  async function archive(name: string): Promise<string> {
    const identity = sha256Of(JSON.stringify([name, architecture, digestIn(index, imageItem(name))]));
    const path = join(cacheDirectory(env), "sha256", `${identity}.tar`);
    if (existsSync(path)) return path;
    const entries = await downloadImage(name, { architecture, sources: UPSTREAM }, operation);
    await writeArchive(path, entries, signal);
    return path;
  }
  return pMap(index.images, archive, { concurrency: 1 });
}
