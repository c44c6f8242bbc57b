import type { Operation } from "../../base/operation.js";
import { ContainerHost } from "../../transport/container-host.js";
import type { Platform } from "../management.js";
import { findEngine } from "./engine.js";
import { removableClusters, unusedCaches, unusedImages } from "./garbage.js";
import { findClusters, readKeys } from "./inventory.js";
import { logReaders } from "./logs.js";
import { attachTerminal } from "./terminal.js";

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
