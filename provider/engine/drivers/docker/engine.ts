import Docker from "dockerode";
import { codeOf, messageOf, NoEngineError, PermanentError, stacksOf } from "../../base/errors.js";
import { ARCHITECTURES, type Architecture } from "../../sources/releases.js";
import type { EngineAddress, EngineRecord } from "../../spec/identity.js";
import type { EngineClients } from "../../transport/container-host.js";
import { transportOptions } from "./connection.js";
import { type EngineKind, engineAddresses, thisMachine } from "./discovery.js";

export interface Engine extends EngineClients {
  readonly kind: EngineKind;
  readonly record: EngineRecord;
  readonly architecture: Architecture;
  readonly cpus: number;
  readonly memory: number;
  readonly cgroupVersion: number;
}

interface Info {
  ID: string;
  Name: string;
  DockerRootDir: string;
  OSType: string;
  Architecture: string;
  NCPU: number;
  MemTotal: number;
  CgroupVersion?: string;
  SecurityOptions?: string[];
}

const HELLO_MS = 20_000;
const CALL_MS = 180_000;

export const engineStatus = (error: unknown): number | undefined => (error as { statusCode?: number }).statusCode;

/** The result of a call, or nothing when the engine answers with one of `statuses`. */
export function tolerating<T>(statuses: number[], call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (statuses.includes(engineStatus(error) ?? 0)) return undefined;
    throw error;
  });
}

export const inspectImage = (engine: Engine, image: string): Promise<Docker.ImageInspectInfo | undefined> =>
  tolerating([404], engine.api.getImage(image).inspect());

/** For a call that dockerode lacks, or for which it takes no signal. */
export const get = <T>({ modem }: Docker, path: string, options: object = {}): Promise<T> =>
  new Promise((resolve, reject) => {
    const call = { path, method: "GET", statusCodes: { 200: true }, ...options };
    modem.dial(call, (error, answer) => (error ? reject(error) : resolve(answer as T)));
  });

function unreachable({ host }: EngineAddress, error: unknown): PermanentError {
  return new PermanentError(
    codeOf(error) === "EACCES"
      ? `This user may not use the Docker engine at ${host}. Add the user to the "docker" group, and log in again.`
      : `The Docker engine at ${host} is not running (${messageOf(error)}). Start it, and run the command again.`,
    { cause: stacksOf(error) },
  );
}

export async function connect(address: EngineAddress): Promise<Engine> {
  const options = transportOptions(address);
  const info = (await new Docker({ ...options, timeout: HELLO_MS }).info().catch((error: unknown) => {
    throw unreachable(address, error);
  })) as Info;
  const architecture = ARCHITECTURES[info.Architecture];
  if (info.OSType !== "linux" || !architecture) {
    const needed = "Switch it to Linux containers, on amd64 or arm64.";
    throw new PermanentError(`The engine at ${address.host} runs ${info.OSType} on ${info.Architecture}. ${needed}`);
  }
  const has = (option: string): boolean =>
    info.SecurityOptions?.some((each) => each.includes(`name=${option}`)) ?? false;
  if (has("userns")) {
    throw new PermanentError(
      `The engine at ${address.host} remaps users, and so runs no privileged container. Turn userns-remap off.`,
    );
  }
  // Only Podman has this field, and it makes up an id for each answer.
  const kind = "BuildahVersion" in info ? "podman" : "docker";
  const id = kind === "podman" ? `${info.Name}:${info.DockerRootDir}` : info.ID;
  return {
    kind,
    record: { host: address.host, tls: address.tls, id, ...(has("rootless") && { isRootless: true }) },
    api: new Docker({ ...options, timeout: CALL_MS }),
    streams: new Docker({ ...options, timeout: undefined }),
    architecture,
    cpus: info.NCPU,
    memory: info.MemTotal,
    cgroupVersion: Number(info.CgroupVersion ?? 1),
  };
}

const ADVICE: Record<EngineKind, string> = {
  docker:
    "No Docker engine was found. Install and start Docker Desktop, Docker Engine or Podman, or set DOCKER_HOST to an engine's address.",
  podman:
    "No Podman service was found. Run `systemctl --user enable --now podman.socket` or `podman machine start`, or set CONTAINER_HOST to its socket.",
};

/** The engine that the Docker CLI would use, or else Podman. */
export async function findEngine(env: NodeJS.ProcessEnv, kind?: EngineKind): Promise<Engine> {
  const failures: unknown[] = [];
  for (const address of engineAddresses(thisMachine(env), kind)) {
    try {
      const engine = await connect(address);
      if (engine.kind === (kind ?? engine.kind)) return engine;
      const advice = `Set it to "${engine.kind}", or start ${kind}.`;
      failures.push(
        new PermanentError(`driver: the engine at ${address.host} is ${engine.kind}, not ${kind}. ${advice}`),
      );
    } catch (error) {
      failures.push(error);
    }
  }
  throw failures[0] ?? new NoEngineError(ADVICE[kind ?? "docker"]);
}
