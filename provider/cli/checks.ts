// What `doctor` makes of the things that it has measured.

export interface Finding {
  readonly check: string;
  readonly result: "ok" | "warning" | "failed";
  readonly found: string;
  readonly fix?: string;
}

/** Of the engine's machine, which on a desktop is a VM. */
export interface Measures {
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

export function judgeEngine({
  cgroupVersion,
  limitsMemory,
  memory,
}: Pick<Measures, "cgroupVersion" | "limitsMemory" | "memory">): Finding[] {
  return [
    finding(
      "cgroups",
      `version ${cgroupVersion}, ${limitsMemory ? "with" : "without"} the memory controller`,
      !limitsMemory,
      cgroupVersion < 2,
      "Boot the engine's machine with systemd.unified_cgroup_hierarchy=1 cgroup_enable=memory.",
    ),
    finding(
      "memory",
      gibibytes(memory),
      memory < 1.5 * GIBIBYTE,
      memory < 3.5 * GIBIBYTE,
      "Give the engine 4 GiB or more. Docker Desktop has that under Settings, Resources.",
    ),
  ];
}

export function judgeMachine({
  freeDisk,
  inotifyInstances,
  inotifyWatches,
}: Pick<Measures, "freeDisk" | "inotifyInstances" | "inotifyWatches">): Finding[] {
  return [
    finding(
      "disk",
      `${gibibytes(freeDisk)} free`,
      freeDisk < 2 * GIBIBYTE,
      freeDisk < 10 * GIBIBYTE,
      "Free 10 GiB on the engine's disk: see `localcluster gc` and `docker system df`.",
    ),
    finding(
      "inotify",
      `${inotifyInstances} instances, ${inotifyWatches} watches`,
      false,
      inotifyInstances < INSTANCES || inotifyWatches < WATCHES,
      `Several nodes need more. On the engine's machine: sudo sysctl fs.inotify.max_user_instances=${Math.max(INSTANCES, inotifyInstances)} fs.inotify.max_user_watches=${Math.max(WATCHES, inotifyWatches)}`,
    ),
  ];
}
