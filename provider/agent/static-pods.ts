// Starts and stops the control plane's static pods, by way of the kubelet.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, run } from "./commands.js";
import type { Roll, StaticPod } from "./contract.js";
import { answers } from "./health.js";
import { cgroupsOf, lastErrorsIn, listenerAt, logsOf } from "./static-pod-status.js";

const MAX_STARTS = 3;
/** These answer before they have read all their settings. The others say when they are ready. */
const ANSWER_EARLY = ["kube-controller-manager", "kube-scheduler"];
const MIN_READY_MS = 3000;
/** A pod's grace period, and some more. */
const STOP_MS = 45_000;
/** Once a pod's cgroup is gone, the kubelet may still have to poll its volumes twice, at 300 and 100 ms. */
const LAST_STEPS_MS = 600;

export const manifestPath = ({ name }: StaticPod): string => `/etc/kubernetes/manifests/${name}.yaml`;

export const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** The kubelet ignores a file whose name starts with a dot. */
export function write(path: string, content: string): void {
  const partial = join(dirname(path), `.${basename(path)}`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(partial, content, { mode: 0o600, flush: true });
  renameSync(partial, path);
}

export const place = (pod: StaticPod, manifest: string): void =>
  manifest ? write(manifestPath(pod), manifest) : rmSync(manifestPath(pod), { force: true });

/** Ends the processes in these cgroups, and in those below them. */
function killAll(cgroups: readonly string[]): void {
  const below = cgroups.flatMap((cgroup) => attempt("find", [cgroup, "-name", "cgroup.procs"]).stdout.split("\n"));
  const pids = below.flatMap((file) => read(file).split("\n")).filter(Boolean);
  if (pids.length > 0) attempt("kill", ["-KILL", ...pids]);
}

/**
 * Removes the pods' manifests, and waits until the kubelet has done with them. A manifest that came sooner would be
 * looked at again only ten seconds later. A kubelet that has never reached the API ends no pod, so then we do.
 */
export async function stop(pods: readonly StaticPod[], node: string, waitMs = STOP_MS): Promise<void> {
  const cgroups = cgroupsOf(
    pods.map(({ name }) => name),
    node,
  );
  for (const pod of pods) place(pod, "");
  const remains = (): boolean =>
    cgroups.length > 0
      ? cgroups.some((cgroup) => existsSync(cgroup))
      : pods.some(({ health }) => health && listenerAt(health));
  for (const giveUpAt = Date.now() + waitMs; remains() && Date.now() < giveUpAt; ) await sleep(50);
  if (!remains()) return sleep(cgroups.length > 0 ? LAST_STEPS_MS : 0);
  run("systemctl", ["stop", "kubelet"]);
  killAll(cgroups);
  run("systemctl", ["start", "kubelet"]);
}

export interface Expectation {
  /** Its log files from before. Without them, it may exit any number of times. */
  readonly earlierLogs?: readonly string[];
  /** What still held its port when it was placed. */
  readonly former?: string;
  /** A reason to wait no longer. */
  obstacle?(): string | undefined;
}

/** Waits for the pod to be ready, and returns the reason if it never is. */
export async function failureOf(
  { name, health }: StaticPod,
  { node, timeoutSeconds }: Roll,
  { earlierLogs, former, obstacle }: Expectation = {},
): Promise<string | undefined> {
  const starts = new Set<string>();
  let [serving, since, lastErrors] = ["", 0, ""];
  for (const giveUpAt = Date.now() + timeoutSeconds * 1000; health; await sleep(250)) {
    if (!(await answers(health)) || (former && listenerAt(health) === former)) serving = "";
    else if (!ANSWER_EARLY.includes(name)) break;
    else if (listenerAt(health) !== serving) [serving, since] = [listenerAt(health), Date.now()];
    else if (Date.now() - since >= MIN_READY_MS) break;

    const isLate = Date.now() > giveUpAt;
    const known = starts.size;
    for (const log of logsOf(name, node)) if (earlierLogs && !earlierLogs.includes(log)) starts.add(log);
    // The newest may not have logged anything yet.
    if (starts.size > known || isLate)
      lastErrors = lastErrorsIn([...starts].at(-2) ?? [...starts].at(-1) ?? "") || lastErrors;
    if (!serving && starts.size >= MAX_STARTS) return `keeps exiting:\n${lastErrors}`;
    if (isLate) return `was not ready in ${timeoutSeconds} s:\n${lastErrors || "it never started"}`;
    const reason = obstacle?.();
    if (reason) return reason;
  }
  return undefined;
}
