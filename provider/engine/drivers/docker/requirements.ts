// What an engine's machine needs in order to run clusters.
import type { Finding } from "../finding.js";

/** Of the engine's machine, which on a desktop is a VM. */
export interface Measurements {
  readonly cgroupVersion: number;
  readonly limitsMemory: boolean;
  readonly memory: number;
  readonly freeDisk: number;
  readonly inotifyInstances: number;
  readonly inotifyWatches: number;
}

const GIBIBYTE = 2 ** 30;
const [INSTANCES, WATCHES] = [512, 524_288];

const gibibytes = (bytes: number): string => `${(bytes / GIBIBYTE).toFixed(1)} GiB`;

function finding(check: string, found: string, fails: boolean, warns: boolean, fix: string): Finding {
  return fails || warns ? { check, result: fails ? "failed" : "warning", found, fix } : { check, result: "ok", found };
}

export function engineFindings({
  cgroupVersion,
  limitsMemory,
  memory,
}: Pick<Measurements, "cgroupVersion" | "limitsMemory" | "memory">): Finding[] {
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

export function machineFindings({
  freeDisk,
  inotifyInstances,
  inotifyWatches,
}: Pick<Measurements, "freeDisk" | "inotifyInstances" | "inotifyWatches">): Finding[] {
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
