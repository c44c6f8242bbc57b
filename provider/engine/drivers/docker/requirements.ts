// What an engine's machine, which on a desktop is a VM, needs in order to run clusters.
import { PermanentError } from "../../base/errors.js";
import type { Finding } from "../management.js";
import { type Engine, get } from "./engine.js";

const GIBIBYTE = 2 ** 30;
const [INSTANCES, WATCHES] = [512, 524_288];
const CGROUP_FIX =
  "Add `systemd.unified_cgroup_hierarchy=1 cgroup_enable=memory` to the kernel command line of the machine that runs the engine, and reboot it. On Windows, run `wsl --update`.";

const gibibytes = (bytes: number): string => `${(bytes / GIBIBYTE).toFixed(1)} GiB`;

function finding(check: string, found: string, fails: boolean, warns: boolean, fix: string): Finding {
  return fails || warns ? { check, result: fails ? "failed" : "warning", found, fix } : { check, result: "ok", found };
}

export function engineFindings(facts: { cgroupVersion: number; limitsMemory: boolean; memory: number }): Finding[] {
  const { cgroupVersion, limitsMemory, memory } = facts;
  return [
    finding(
      "cgroups",
      `version ${cgroupVersion}, ${limitsMemory ? "with" : "without"} the memory controller`,
      !limitsMemory || cgroupVersion < 2,
      false,
      CGROUP_FIX,
    ),
    finding(
      "memory",
      gibibytes(memory),
      memory < 1.5 * GIBIBYTE,
      memory < 3.5 * GIBIBYTE,
      "Give the container engine 4 GiB of memory or more. In Docker Desktop, that is under Settings, Resources.",
    ),
  ];
}

export function machineFindings(facts: Record<"freeDisk" | "inotifyInstances" | "inotifyWatches", number>): Finding[] {
  const { freeDisk, inotifyInstances, inotifyWatches } = facts;
  return [
    finding(
      "disk",
      `${gibibytes(freeDisk)} free`,
      freeDisk < 2 * GIBIBYTE,
      freeDisk < 10 * GIBIBYTE,
      "Make 10 GiB free on the container engine's disk. `localcluster gc` and `docker system df` show what can be removed.",
    ),
    finding(
      "inotify",
      `${inotifyInstances} instances, ${inotifyWatches} watches`,
      false,
      inotifyInstances < INSTANCES || inotifyWatches < WATCHES,
      `A cluster of several nodes needs higher limits. On the machine that runs the engine, run: sudo sysctl fs.inotify.max_user_instances=${Math.max(INSTANCES, inotifyInstances)} fs.inotify.max_user_watches=${Math.max(WATCHES, inotifyWatches)}`,
    ),
  ];
}

/** The cgroup controllers that an engine needs when it does not run as root. */
const NEEDED = ["cpu", "memory", "pids"];

export function rootlessProblem(controllers: readonly string[]): string | undefined {
  const lacking = NEEDED.filter((name) => !controllers.includes(name));
  if (lacking.length === 0) return undefined;
  return (
    `may not use the cgroup controller${lacking.length > 1 ? "s" : ""} ${lacking.join(", ")}. As root, run \`systemctl edit user@.service\`, ` +
    "put `Delegate=yes` under `[Service]`, and log in again."
  );
}

/** Podman's answer to Docker's question always says yes, so it is asked in its own terms. */
async function controllersOf({ api, kind }: Engine): Promise<string[]> {
  if (kind === "podman") {
    const { host } = await get<{ host: { cgroupControllers?: string[] } }>(api, "/v4.0.0/libpod/info");
    return host.cgroupControllers ?? [];
  }
  const info = (await api.info()) as { CPUShares: boolean; MemoryLimit: boolean; PidsLimit: boolean };
  const has = [info.CPUShares, info.MemoryLimit, info.PidsLimit];
  return NEEDED.filter((_, index) => has[index]);
}

/** Kubernetes and systemd have both deprecated cgroup v1. */
export async function requireCgroups(engine: Engine): Promise<void> {
  const { host, isRootless } = engine.record;
  if (engine.cgroupVersion < 2)
    throw new PermanentError(`driver: the engine at ${host} runs on cgroup v1, and nodes need v2. ${CGROUP_FIX}`);
  const problem = isRootless && rootlessProblem(await controllersOf(engine));
  if (problem) throw new PermanentError(`driver: the engine at ${host} is rootless, and ${problem}`);
}
