// Puts a runtime's programs and settings on a host. It starts nothing.
import { createReadStream } from "node:fs";
import semver from "semver";
import { PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { shellVariables } from "../../base/shell-quoting.js";
import type { Release } from "../../sources/releases.js";
import type { RuntimeChoice } from "../../spec/runtime.js";
import { execute, type Host, writeFiles } from "../../transport/host.js";
import { PATHS, program } from "../paths.js";
import { snapshotterIn } from "./containerd.js";
import { RUNTIMES } from "./index.js";
import { type RuntimeSettings, UNIT } from "./runtime.js";

export interface Installation {
  readonly choice: RuntimeChoice;
  readonly release: Release;
  readonly isMachine: boolean;
  readonly hasGpus: boolean;
  /** Unless a version is asked for, the host keeps the one that it has while that works. */
  readonly keepsInstalled: boolean;
  /** Absent on a host that has no Kubernetes. */
  readonly pauseImage?: string;
}

/** Nothing when it is not installed. */
async function versionOn(host: Host, { name }: RuntimeChoice, signal: AbortSignal): Promise<string | undefined> {
  const { stdout } = await host.run([program("runtime"), "version-of", name], { signal });
  return semver.coerce(/\sv?(\d+\.\d+\.\d+)/.exec(stdout)?.[1])?.version;
}

/** Checks the runtime's version. One that runs is not disturbed. */
export async function installPrograms(
  host: Host,
  { choice, release, keepsInstalled }: Installation,
  operation: Operation,
): Promise<void> {
  const { signal } = operation;
  const [runtime, folder] = [RUNTIMES[choice.name], program(choice.name)];
  if (!choice.version && !runtime.needsDownload(await versionOn(host, choice, signal), release.version, keepsInstalled))
    return;
  const archive = await runtime.download(choice.version, release, operation);
  const stdin = createReadStream(archive.file);
  await execute(host, [program("place-programs"), folder, archive.folder], { signal, stdin });

  const version = await versionOn(host, choice, signal);
  const problem = version ? runtime.versionProblem(version, release.version) : `${choice.name} does not run there`;
  if (problem) {
    const property = choice.version ? "runtimeOptions.version" : "containerRuntime";
    throw new PermanentError(
      `${property}: ${host.name} has ${choice.name} ${version ?? ""}, but ${problem}. Choose another.`,
    );
  }
}

export async function configureRuntime(host: Host, installation: Installation, signal: AbortSignal): Promise<void> {
  const { choice, isMachine, hasGpus, pauseImage } = installation;
  const runtime = RUNTIMES[choice.name];
  const layout = runtime.layout(isMachine);
  const settings: RuntimeSettings = {
    ...layout,
    socket: choice.socket ?? layout.socket,
    cgroupDriver: choice.cgroupDriver ?? "systemd",
    programs: program(choice.name),
    pauseImage,
    hasGpus,
  };
  const variables = shellVariables({
    ...{ RUNTIME: choice.name, SOCKET: settings.socket, CGROUP_DRIVER: settings.cgroupDriver, PAUSE_IMAGE: pauseImage },
    ...{ CONFIG: layout.config, ROOT: layout.root, STATE: layout.state, DOCKER_SOCKET: layout.dockerSocket },
    SNAPSHOTTER: snapshotterIn(choice.config),
  });
  const files = [
    ...runtime.configuration(settings, choice.config ?? {}),
    { path: `${PATHS.settings}/runtime`, content: variables },
  ];
  await writeFiles(host, files, signal);
  await execute(host, ["systemctl", "--quiet", "enable", UNIT], { signal });
}
