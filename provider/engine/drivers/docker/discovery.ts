import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { codeOf, messageOf, PermanentError } from "../../base/errors.js";
import { sha256Of } from "../../base/fingerprint.js";
import type { EngineAddress } from "../../spec/identity.js";

export type EngineKind = "docker" | "podman";

export interface Machine {
  readonly env: NodeJS.ProcessEnv;
  readonly home: string;
  readonly platform: NodeJS.Platform;
  exists(path: string): boolean;
}

export const thisMachine = (env: NodeJS.ProcessEnv): Machine => ({
  env,
  home: homedir(),
  platform: process.platform,
  exists: existsSync,
});

const configDirectory = ({ env, home }: Machine): string => env.DOCKER_CONFIG || join(home, ".docker");

function readJson<T>(path: string): T | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8").trim() || "{}") as T;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    // A parser's message quotes the file, which can hold registry passwords.
    const reason = error instanceof SyntaxError ? "it is not valid JSON" : messageOf(error);
    throw new PermanentError(`Could not read ${path}: ${reason}. Fix it, or set DOCKER_HOST.`);
  }
}

function fromEnvironment(machine: Machine): EngineAddress[] | undefined {
  const { DOCKER_HOST, DOCKER_TLS, DOCKER_TLS_VERIFY, DOCKER_CERT_PATH } = machine.env;
  if (!DOCKER_HOST) return undefined;
  const host = DOCKER_HOST.includes("://") ? DOCKER_HOST : `tcp://${DOCKER_HOST}`;
  const tls = { directory: DOCKER_CERT_PATH || configDirectory(machine), verify: Boolean(DOCKER_TLS_VERIFY) };
  return [DOCKER_TLS || DOCKER_TLS_VERIFY ? { host, tls } : { host }];
}

function fromContext(machine: Machine): EngineAddress[] | undefined {
  const config = configDirectory(machine);
  const name =
    machine.env.DOCKER_CONTEXT || readJson<{ currentContext?: string }>(join(config, "config.json"))?.currentContext;
  if (!name || name === "default") return undefined;

  const id = sha256Of(name);
  type Meta = { Endpoints?: { docker?: { Host: string; SkipTLSVerify?: boolean } } };
  const endpoint = readJson<Meta>(join(config, "contexts", "meta", id, "meta.json"))?.Endpoints?.docker;
  if (!endpoint)
    throw new PermanentError(`The Docker context "${name}" does not exist. Choose one with \`docker context use\`.`);
  const tls = { directory: join(config, "contexts", "tls", id, "docker"), verify: !endpoint.SkipTLSVerify };
  return [machine.exists(tls.directory) || !tls.verify ? { host: endpoint.Host, tls } : { host: endpoint.Host }];
}

function fromUsualPlaces({ env, home, platform, exists }: Machine): EngineAddress[] {
  if (platform === "win32") return [{ host: "npipe:////./pipe/docker_engine" }];
  const inHome = [
    ".docker/run",
    ".docker/desktop",
    ".colima/default",
    ".config/colima/default",
    ".rd",
    ".orbstack/run",
  ];
  const directories = ["/var/run", ...inHome.map((each) => join(home, each)), env.XDG_RUNTIME_DIR ?? []].flat();
  return directories
    .map((directory) => join(directory, "docker.sock"))
    .filter(exists)
    .map((path) => ({ host: `unix://${path}` }));
}

/** The user's own comes before root's. On a desktop, the socket leads into Podman's virtual machine. */
function fromPodmanPlaces({ env, home, platform, exists }: Machine): EngineAddress[] {
  if (platform === "win32") return [{ host: "npipe:////./pipe/podman-machine-default" }];
  const paths = [
    ...(env.XDG_RUNTIME_DIR ? [join(env.XDG_RUNTIME_DIR, "podman/podman.sock")] : []),
    ...(env.TMPDIR ? [join(env.TMPDIR, "podman/podman-machine-default-api.sock")] : []),
    join(home, ".local/share/containers/podman/machine/podman.sock"),
    "/run/podman/podman.sock",
  ];
  return paths.filter(exists).map((path) => ({ host: `unix://${path}` }));
}

/** The addresses to try, in order. An engine that the user has named is the only one. */
export function engineAddresses(machine: Machine, kind?: EngineKind): EngineAddress[] {
  const podman = machine.env.CONTAINER_HOST ? [{ host: machine.env.CONTAINER_HOST }] : undefined;
  // Podman is often put where Docker's clients look.
  if (kind === "podman")
    return podman ?? [...(fromEnvironment(machine) ?? []), ...fromPodmanPlaces(machine), ...fromUsualPlaces(machine)];
  const others = kind ? [] : (podman ?? fromPodmanPlaces(machine));
  return fromEnvironment(machine) ?? fromContext(machine) ?? [...fromUsualPlaces(machine), ...others];
}
