// The lines of a support bundle that look like the problem.

export interface Suspect {
  /** `file:line` of the last time that it was logged. */
  readonly place: string;
  readonly line: string;
  readonly advice?: string;
}

/** The most telling first. What every healthy cluster logs while it starts matches none. */
const SIGNS: readonly (readonly [RegExp, string?])[] = [
  [/no space left on device|database space exceeded/i, "Free the engine's disk: see `localcluster gc`."],
  [/too many open files|inotify.*(limit|no space)/i, "Raise the inotify limits: see `localcluster doctor`."],
  [/OOMKilled|out of memory/i, "Give the node or the pod more memory."],
  [/certificate has expired/, "Run `pulumi up --refresh`."],
  [/"power": "(stopped|paused|missing)"| Ready=(False|Unknown)/, "Run `pulumi up --refresh`."],
  [/\bpanic:|\bF\d{4} \d\d:|"command failed"|unknown flag|"level":"(fatal|panic)"|level=fatal/],
  [/ErrImagePull|ImagePullBackOff|ErrImageNeverPull|Failed to pull image/, "Check the image's name, and `registries`."],
  [/CrashLoopBackOff|CreateContainer\w*Error|: Error, \d+ restarts/, "See `kubectl logs --previous` for that pod."],
  [/ Pending on |ProvisioningFailed/, "See api/events.txt."],
  [/^Could not be read: /],
];
const MOST_OF_A_KIND = 3;
const MOST_CHARACTERS = 300;

export function suspectsIn(files: Readonly<Record<string, string>>): Suspect[] {
  const found = SIGNS.map(() => new Map<string, Suspect>());
  for (const [path, content] of Object.entries(files)) {
    for (const [index, line] of content.split("\n").entries()) {
      const kind = SIGNS.findIndex(([pattern]) => pattern.test(line));
      if (kind < 0) continue;
      const suspect = {
        place: `${path}:${index + 1}`,
        line: line.trim().slice(0, MOST_CHARACTERS),
        advice: SIGNS[kind]?.[1],
      };
      found[kind]?.set(line.replace(/\d+/g, ""), suspect);
    }
  }
  return found.flatMap((ofKind) => [...ofKind.values()].slice(-MOST_OF_A_KIND));
}
