// roll: rolls out the static pods on standard input, one at a time, and rolls back one that does not become ready.
// It runs on the node, so that it finishes though the engine is killed or the API is down.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Roll, StaticPod } from "./contract.js";
import { answers, lastErrorsIn, listenerAt, logsOf } from "./static-pod-status.js";

const MANIFESTS = "/etc/kubernetes/manifests";
/** A manifest is here from before it is replaced until the new one is ready. */
const LAST_GOOD = "/var/lib/localcluster/proven-manifests";
const MAX_STARTS = 3;
/** Some programs answer before they have read all their settings. */
const MIN_READY_MS = 3000;

const { node, pods, timeoutSeconds } = (await json(process.stdin)) as Roll;

const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** The kubelet ignores a file whose name starts with a dot. */
function write(path: string, content: string): void {
  const partial = join(dirname(path), `.${basename(path)}`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(partial, content, { mode: 0o600, flush: true });
  renameSync(partial, path);
}

const place = (path: string, manifest: string): void =>
  manifest ? write(path, manifest) : rmSync(path, { force: true });

/** etcd reads these flags only when it has no data, and kubeadm writes them differently on joining. */
const withoutBootstrapFlags = (manifest: string): string => manifest.replace(/^ *- --initial-cluster.*\n/gm, "");

/** Waits for a server other than the `former` one to be ready, and returns the reason if none is. */
async function failureOf(
  { name, health }: StaticPod,
  former: string,
  earlierLogs: readonly string[] | undefined,
): Promise<string | undefined> {
  const starts = new Set<string>();
  let [serving, since, lastErrors] = ["", 0, ""];
  for (const giveUpAt = Date.now() + timeoutSeconds * 1000; health; await sleep(500)) {
    const listener = listenerAt(health);
    if (listener === "" || listener === former || !(await answers(health))) serving = "";
    else if (listener !== serving) [serving, since] = [listener, Date.now()];
    else if (Date.now() - since >= MIN_READY_MS) break;

    for (const log of logsOf(name, node)) if (earlierLogs && !earlierLogs.includes(log)) starts.add(log);
    // The newest may not have logged anything yet.
    lastErrors = lastErrorsIn([...starts].at(-2) ?? [...starts].at(-1) ?? "") || lastErrors;
    if (!serving && starts.size >= MAX_STARTS) return `keeps exiting:\n${lastErrors}`;
    if (Date.now() > giveUpAt) return `was not ready in ${timeoutSeconds} s:\n${lastErrors || "it never started"}`;
  }
  return undefined;
}

async function awaitEnd({ health }: StaticPod): Promise<void> {
  for (const giveUpAt = Date.now() + timeoutSeconds * 1000; health && listenerAt(health) && Date.now() < giveUpAt; )
    await sleep(500);
}

async function roll(pod: StaticPod): Promise<void> {
  const [path, lastGood] = [join(MANIFESTS, `${pod.name}.yaml`), join(LAST_GOOD, `${pod.name}.yaml`)];
  const current = read(path);
  const isSame = withoutBootstrapFlags(current) === withoutBootstrapFlags(pod.manifest);
  if (isSame && !pod.restart && !existsSync(lastGood)) return;

  if (!existsSync(lastGood)) write(lastGood, current);
  if (isSame && pod.restart) {
    place(path, "");
    await awaitEnd(pod);
  }
  const [former, earlierLogs] = [pod.health && !isSame ? listenerAt(pod.health) : "", logsOf(pod.name, node)];
  place(path, isSame ? current : pod.manifest);
  const failure = await failureOf(pod, former, earlierLogs);
  if (failure) {
    const failed = pod.health ? listenerAt(pod.health) : "";
    place(path, read(lastGood));
    // If the old server never stopped, it is the one to wait for.
    const rollbackFailure = read(lastGood) && (await failureOf(pod, failed === former ? "" : failed, undefined));
    console.error(
      `${pod.name} ${rollbackFailure ? "is down, also with its old settings" : "runs with its old settings again"}. With the new ones it ${failure}`,
    );
    process.exitCode = 1;
  }
  rmSync(lastGood);
}

for (const pod of pods) if (!process.exitCode) await roll(pod);
