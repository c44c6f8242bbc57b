import { randomBytes } from "node:crypto";
import type { Operation } from "../../base/operation.js";
import type { Sources } from "../../base/outbound.js";
import { withDeadline } from "../../base/waiting.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../spec/scalars.js";
import { ContainerHost } from "../../transport/container-host.js";
import { execute } from "../../transport/host.js";
import { type Finding, failedCheck } from "../management.js";
import { type Engine, findEngine } from "./engine.js";
import { Owned } from "./owned.js";
import { pullImage } from "./pull.js";
import { engineFindings, machineFindings } from "./requirements.js";

const PULL_SECONDS = 300;
const INOTIFY = ["instances", "watches"].map((limit) => `/proc/sys/fs/inotify/max_user_${limit}`);

/** From inside a container, since the engine's machine need not be this one. */
async function measureMachine(engine: Engine, sources: Sources, operation: Operation): Promise<Finding[]> {
  const [{ signal }, { baseImage }] = [operation, sources];
  const owned = new Owned(engine, `doctor-${randomBytes(8).toString("hex")}`);
  const options = { sources, timeoutSeconds: DEFAULT_TIMEOUT_SECONDS };
  await pullImage(engine, baseImage, "sources.baseImage", options, operation);
  try {
    const HostConfig = { NetworkMode: "none", AutoRemove: true };
    const container = await owned.createContainer({ Image: baseImage, Entrypoint: ["sleep", "60"], HostConfig });
    await container.start();
    const host = new ContainerHost(engine, "the engine", container.id);
    const limits = await execute(host, ["cat", ...INOTIFY], { signal });
    const free = await execute(host, ["df", "--output=avail", "--block-size=1", "/"], { signal });
    const [inotifyInstances = 0, inotifyWatches = 0, freeDisk = 0] =
      `${limits}${free}`.match(/\d+/g)?.map(Number) ?? [];
    return [
      { check: "sources.baseImage", result: "ok", found: baseImage },
      ...machineFindings({ freeDisk, inotifyInstances, inotifyWatches }),
    ];
  } finally {
    await owned.removeContainers();
  }
}

async function measureEngine(sources: Sources, operation: Operation): Promise<Finding[]> {
  const engine = await findEngine(operation.env);
  const info = (await engine.api.info()) as { ServerVersion: string; MemoryLimit: boolean };
  const machine = withDeadline(operation.signal, PULL_SECONDS, `no answer in ${PULL_SECONDS} s`, (signal) =>
    measureMachine(engine, sources, { ...operation, signal }),
  );
  const fix =
    "Check the container engine's network connection, or set sources.baseImage to an image that it can pull. The disk and inotify checks need it.";
  const found = `${info.ServerVersion} on ${engine.architecture} at ${engine.record.host}`;
  return [
    { check: "engine", result: "ok", found },
    ...engineFindings({ ...engine, limitsMemory: info.MemoryLimit }),
    ...(await machine.catch((error: unknown) => [failedCheck("sources.baseImage", error, fix)])),
  ];
}

export const checkEngine = (sources: Sources, operation: Operation): Promise<Finding[]> =>
  measureEngine(sources, operation).catch((error: unknown) => [
    failedCheck("engine", error, "Start Docker or Podman, or set DOCKER_HOST to the address of one that is running."),
  ]);
