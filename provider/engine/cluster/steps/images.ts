// How nodes come by their images.
import { fingerprint } from "../../base/fingerprint.js";
import { readArchive } from "../../node/images/identify.js";
import { loadImage } from "../../node/images/load.js";
import { PATHS, program } from "../../node/paths.js";
import { recording } from "../../node/record.js";
import { execute, writeFiles } from "../../transport/host.js";
import { stagedPullFiles } from "../registries.js";
import type { Actions } from "../step.js";
import type { Context } from "./context.js";

const STALL_SECONDS = 60;

export function configureRegistries(
  { cluster, signal }: Context,
  step: Actions["configure-registries"],
): Promise<void> {
  const host = cluster.driver.host(step.host);
  return recording(host, ["registries", fingerprint(step.registryConfig)], signal, async () => {
    await execute(host, ["rm", "-rf", PATHS.stagedRegistries], { signal });
    await writeFiles(host, stagedPullFiles(cluster.identity.name, step.registryConfig, cluster.sources), signal);
    await execute(host, [program("place-registries")], { signal });
  });
}

export function loadOnHosts({ cluster, operation }: Context, { image, hosts }: Actions["load-image"]): Promise<void> {
  const { driver, localImages, timeoutSeconds } = cluster;
  const load = {
    image,
    hosts: hosts.map((name) => driver.host(name)),
    open: (signal: AbortSignal) =>
      image.file ? readArchive(image.file) : localImages.exportImage(image.source, signal),
    stallSeconds: Math.min(STALL_SECONDS, timeoutSeconds),
    unpackSeconds: timeoutSeconds,
  };
  return loadImage(load, operation);
}
