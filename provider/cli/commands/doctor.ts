import { randomBytes } from "node:crypto";
import { messageOf } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import type { Sources } from "../../engine/base/outbound.js";
import { withDeadline } from "../../engine/base/waiting.js";
import { type Engine, findEngine } from "../../engine/drivers/docker/engine.js";
import { Owned } from "../../engine/drivers/docker/owned.js";
import { pullImage } from "../../engine/drivers/docker/pull.js";
import { fetchText } from "../../engine/sources/download.js";
import { DownloadError } from "../../engine/sources/http.js";
import { locationsOf } from "../../engine/sources/images.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../engine/spec/scalars.js";
import { resolveSources } from "../../engine/spec/sources.js";
import { ContainerHost } from "../../engine/transport/container-host.js";
import { execute } from "../../engine/transport/host.js";
import { type Finding, judgeEngine, judgeMachine } from "../checks.js";
import { printJson } from "../terminal.js";

const ANSWER_SECONDS = 15;
const PULL_SECONDS = 300;
const DEBIAN = "http://deb.debian.org/debian";
const INOTIFY = ["instances", "watches"].map((limit) => `/proc/sys/fs/inotify/max_user_${limit}`);

const failure = (check: string, error: unknown, fix: string): Finding[] => [
  { check, result: "failed", found: messageOf(error).split("\n")[0] ?? "", fix },
];

/** From inside a container, since the engine's machine need not be this one. */
async function measureMachine(engine: Engine, sources: Sources, operation: Operation): Promise<Finding[]> {
  const [{ signal }, { baseImage }] = [operation, sources];
  const owned = new Owned(engine, `doctor-${randomBytes(8).toString("hex")}`);
  await pullImage(
    engine,
    baseImage,
    "sources.baseImage",
    { sources, timeoutSeconds: DEFAULT_TIMEOUT_SECONDS },
    operation,
  );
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
      ...judgeMachine({ freeDisk, inotifyInstances, inotifyWatches }),
    ];
  } finally {
    await owned.removeContainers();
  }
}

async function checkEngine(sources: Sources, operation: Operation): Promise<Finding[]> {
  const engine = await findEngine(operation.env);
  const info = (await engine.api.info()) as { ServerVersion: string; CgroupVersion?: string; MemoryLimit: boolean };
  const machine = withDeadline(operation.signal, PULL_SECONDS, `no answer in ${PULL_SECONDS} s`, (signal) =>
    measureMachine(engine, sources, { ...operation, signal }),
  );
  const fix = "Check the engine's connection, or set sources.baseImage. Disk and inotify limits are measured with it.";
  return [
    {
      check: "engine",
      result: "ok",
      found: `${info.ServerVersion} on ${engine.architecture} at ${engine.record.host}`,
    },
    ...judgeEngine({
      cgroupVersion: Number(info.CgroupVersion ?? 1),
      limitsMemory: info.MemoryLimit,
      memory: engine.memory,
    }),
    ...(await machine.catch((error: unknown) => failure("sources.baseImage", error, fix))),
  ];
}

async function checkSource(check: string, url: string, operation: Operation): Promise<Finding[]> {
  try {
    const ask = (signal: AbortSignal): Promise<string> => fetchText(url, { ...operation, signal });
    await withDeadline(operation.signal, ANSWER_SECONDS, "no answer", ask).catch((error: unknown) => {
      // A registry that asks for a token is there.
      if (!(error instanceof DownloadError && error.response?.status === 401 && url.endsWith("/v2/"))) throw error;
    });
    return [{ check, result: "ok", found: url }];
  } catch (error) {
    return failure(
      check,
      `${url}: ${messageOf(error)}`,
      `Check the connection, or set ${check} to a mirror in the file that LOCALCLUSTER_SOURCES names.`,
    );
  }
}

export async function doctor(operation: Operation, { json }: { json?: boolean }): Promise<void> {
  const sources = await resolveSources({}, operation);
  const [pause] = locationsOf("registry.k8s.io/pause:latest", sources);
  const checks = await Promise.all([
    checkEngine(sources, operation).catch((error: unknown) =>
      failure("engine", error, "Start Docker or Podman, or point DOCKER_HOST at one."),
    ),
    checkSource("sources.releases", `${sources.releases}/stable.txt`, operation),
    checkSource("sources.images", `${pause?.registry}/v2/`, operation),
    checkSource("sources.packages", `${sources.packages ?? DEBIAN}/dists/trixie/InRelease`, operation),
  ]);
  const findings = checks.flat();
  if (json) printJson(findings);
  for (const { check, result, found, fix } of json ? [] : findings) {
    console.log(`${result.padEnd(8)}${check}: ${found}${fix ? `\n        ${fix}` : ""}`);
  }
  if (findings.some(({ result }) => result === "failed")) process.exitCode = 1;
}
