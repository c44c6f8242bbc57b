import type { Operation } from "../../engine/base/operation.js";
import { withContext } from "../../engine/cluster/steps/context.js";
import { loadOnHosts } from "../../engine/cluster/steps/images.js";
import { identify, missingImageProblem } from "../../engine/node/images/identify.js";
import { hasImage, loadedImages } from "../../engine/node/images/load.js";
import { imageSource } from "../../engine/spec/images.js";
import { choose, nodeOf, open, requireRunning } from "../clusters.js";
import { UsageError } from "../terminal.js";

export async function load(
  operation: Operation,
  sources: string[],
  options: { cluster?: string; node?: string[] },
): Promise<void> {
  for (const source of sources) {
    const objection = imageSource.safeParse(source).error?.issues[0]?.message;
    if (objection) throw new UsageError(`${source} ${objection}`);
  }
  const chosen = await choose(options.cluster, operation);
  const nodes = options.node?.map((name) => nodeOf(chosen, name)) ?? chosen.nodes;
  requireRunning(chosen, nodes);
  const cluster = await open(chosen, operation, "hosts");
  const { driver, localImages } = cluster;
  const images = await Promise.all(sources.map((source) => identify(source, localImages, operation.projectDirectory)));
  const absent = images.filter(({ content }) => !content);
  if (absent.length > 0) throw new Error(absent.map(missingImageProblem).join("\n"));

  const names = [...new Set(nodes.map(({ name }) => name))];
  const loaded = await Promise.all(names.map((name) => loadedImages(driver.host(name), operation.signal)));
  for (const image of images) {
    const hosts = names.filter((_, index) => !hasImage(loaded[index] ?? {}, image));
    if (hosts.length > 0) await withContext(cluster, operation, (context) => loadOnHosts(context, { image, hosts }));
    console.log(`${image.source}: ${hosts.length > 0 ? `loaded on ${hosts.join(", ")}` : "already loaded"}`);
  }
}
