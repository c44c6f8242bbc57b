// What an engine's machine, which on a desktop is a VM, needs in order to run clusters.
import { PermanentError } from "../../base/errors.js";
import type { Finding } from "../management.js";
import { type Engine, get } from "./engine.js";

const GIBIBYTE = 2 ** 30;
const [INSTANCES, WATCHES] = [512, 524_288];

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
      !limitsMemory,
      cgroupVersion < 2,
      "Add `systemd.unified_cgroup_hierarchy=1 cgroup_enable=memory` to the kernel command line of the machine that runs the engine, and reboot it.",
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

export function rootlessProblem(cgroupVersion: string, controllers: readonly string[]): string | undefined {
  if (!cgroupVersion.endsWith("2")) return "needs cgroup v2. Boot its machine with systemd.unified_cgroup_hierarchy=1.";
  const lacking = NEEDED.filter((name) => !controllers.includes(name));
  if (lacking.length === 0) return undefined;
  return (
    `may not use the cgroup controller${lacking.length > 1 ? "s" : ""} ${lacking.join(", ")}. As root, run \`systemctl edit user@.service\`, ` +
    "put `Delegate=yes` under `[Service]`, and log in again."
  );
}

/** Podman's answer to Docker's question always says yes, so it is asked in its own terms. */
async function cgroupsOf({ api, kind }: Engine): Promise<[version: string, controllers: string[]]> {
  if (kind === "podman") {
    type Info = { host: { cgroupVersion: string; cgroupControllers?: string[] } };
    const { host } = await get<Info>(api, "/v4.0.0/libpod/info");
    return [host.cgroupVersion, host.cgroupControllers ?? []];
  }
  type Info = { CgroupVersion?: string; CPUShares: boolean; MemoryLimit: boolean; PidsLimit: boolean };
  const info = (await api.info()) as Info;
  const has = [info.CPUShares, info.MemoryLimit, info.PidsLimit];
  return [info.CgroupVersion ?? "1", NEEDED.filter((_, index) => has[index])];
}

export async function requireRootlessNeeds(engine: Engine): Promise<void> {
  const problem = rootlessProblem(...(await cgroupsOf(engine)));
  if (problem) throw new PermanentError(`driver: the engine at ${engine.record.host} is rootless, and ${problem}`);
}
