import Docker from "dockerode";
import { codeOf, messageOf, PermanentError } from "../../errors.js";
import type { Architecture } from "../../sources/releases.js";
import { type EngineAddress, type EngineRecord, engineAddresses, thisMachine } from "./discovery.js";
import { transportOptions } from "./transport.js";

export interface Engine {
  readonly record: EngineRecord;
  /** For calls that answer promptly. They have a time limit. */
  readonly api: Docker;
  /** For pulls, commits and commands, which can be silent for long. They take a signal instead. */
  readonly streams: Docker;
  readonly architecture: Architecture;
  readonly cpus: number;
  readonly memory: number;
}

interface Info {
  ID: string;
  OSType: string;
  Architecture: string;
  NCPU: number;
  MemTotal: number;
  SecurityOptions?: string[];
}

const ARCHITECTURES: Record<string, Architecture> = {
  x86_64: "amd64",
  amd64: "amd64",
  aarch64: "arm64",
  arm64: "arm64",
};
const HELLO_MS = 20_000;
const CALL_MS = 180_000;

export class NoEngineError extends PermanentError {}

export const engineStatus = (error: unknown): number | undefined => (error as { statusCode?: number }).statusCode;

/** The result of a call, or nothing when the engine answers with one of `statuses`. */
export function tolerating<T>(statuses: number[], call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (statuses.includes(engineStatus(error) ?? 0)) return undefined;
    throw error;
  });
}

function unreachable({ host }: EngineAddress, error: unknown): NoEngineError {
  return new NoEngineError(
    codeOf(error) === "EACCES"
      ? `This user may not use the Docker engine at ${host}. Add the user to the "docker" group, and log in again.`
      : `The Docker engine at ${host} is not running (${messageOf(error)}). Start it, and run the command again.`,
  );
}

async function connect(address: EngineAddress): Promise<Engine> {
  const options = transportOptions(address);
  const info = (await new Docker({ ...options, timeout: HELLO_MS }).info().catch((error: unknown) => {
    throw unreachable(address, error);
  })) as Info;
  const architecture = ARCHITECTURES[info.Architecture];
  if (info.OSType !== "linux" || !architecture) {
    const needed = "Switch it to Linux containers, on amd64 or arm64.";
    throw new PermanentError(`The engine at ${address.host} runs ${info.OSType} on ${info.Architecture}. ${needed}`);
  }
  if (info.SecurityOptions?.some((option) => /name=(rootless|userns)/.test(option))) {
    throw new PermanentError(
      `The engine at ${address.host} is rootless or remaps users, which this version does not support. Use one that runs as root.`,
    );
  }
  return {
    record: { host: address.host, tls: address.tls, id: info.ID },
    api: new Docker({ ...options, timeout: CALL_MS }),
    streams: new Docker({ ...options, timeout: undefined }),
    architecture,
    cpus: info.NCPU,
    memory: info.MemTotal,
  };
}

/** The engine that the Docker CLI would use. */
export async function findEngine(env: NodeJS.ProcessEnv): Promise<Engine> {
  const failures: unknown[] = [];
  for (const address of engineAddresses(thisMachine(env))) {
    try {
      return await connect(address);
    } catch (error) {
      failures.push(error);
    }
  }
  const advice = "Install and start Docker Desktop or Docker Engine, or set DOCKER_HOST to an engine's address.";
  throw failures[0] ?? new NoEngineError(`No Docker engine was found. ${advice}`);
}

/** The engine that a cluster is on. Another Docker context must not make the cluster look deleted. */
export async function reconnect(record: EngineRecord, env: NodeJS.ProcessEnv): Promise<Engine> {
  try {
    return await connect(record);
  } catch (error) {
    const moved = await findEngine(env).catch(() => undefined);
    if (moved?.record.id === record.id) return moved;
    throw error;
  }
}
