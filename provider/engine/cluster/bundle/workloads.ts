import { messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { downloadImage } from "../../sources/images.js";
import { isOnLoopback } from "../../sources/no-proxy.js";
import type { Release } from "../../sources/releases.js";
import { fullImageName, imageReference } from "../../spec/images.js";

export interface Workloads {
  /** In the objects of addons. */
  readonly found: readonly string[];
  readonly extra: readonly string[];
  readonly leftOut: readonly string[];
}

/** Returns the full names of the images that are in the bundle. */
export async function downloadWorkloads(
  { found, extra, leftOut }: Workloads,
  release: Pick<Release, "architecture" | "sources">,
  operation: Operation,
): Promise<string[]> {
  const unwanted = new Set(leftOut.map(fullImageName));
  const needed = found
    .flatMap((image) => imageReference.safeParse(image).data ?? [])
    .map(fullImageName)
    // A registry on localhost is the cluster's own, which the user pushes to.
    .filter((name) => !unwanted.has(name) && !isOnLoopback(name));
  const names = [...new Set([...needed, ...extra.map(fullImageName)])].sort();
  for (const name of names) {
    operation.status(`downloading ${name}`);
    await downloadImage(name, release, operation).catch((error: unknown) => {
      operation.signal.throwIfAborted();
      const advice = `If it is private or built locally, list it in the cluster's images argument, or leave it out with --without-image ${name}.`;
      throw needed.includes(name) ? new Error(`${messageOf(error)}\n${advice}`, { cause: error }) : error;
    });
  }
  return names;
}
