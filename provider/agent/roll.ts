// roll: rolls out the static pods on standard input, one at a time, and rolls back one that does not become ready.
// It runs on the node, so that it finishes though the engine is killed or the API is down.
import { existsSync, rmSync } from "node:fs";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { attempt, run } from "./commands.js";
import type { Roll, StaticPod } from "./contract.js";
import { apiServerPid, holdWatches } from "./hold-watches.js";
import { listenerAt, logsOf } from "./static-pod-status.js";
import { type Expectation, failureOf, manifestPath, place, read, stop, write } from "./static-pods.js";

const API_SERVER = "kube-apiserver";
const KUBELET_CHECK_MS = 5000;

const roll = (await json(process.stdin)) as Roll;
const { node, pods } = roll;

/** A manifest is here from before it is replaced until the new one is ready. */
const lastGood = ({ name }: StaticPod): string => `/var/lib/localcluster/proven-manifests/${name}.yaml`;
const script = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

function keep(pod: StaticPod): void {
  if (!existsSync(lastGood(pod))) write(lastGood(pod), read(manifestPath(pod)));
}

/** etcd reads these flags only when it has no data, and kubeadm writes them differently on joining. */
const withoutBootstrapFlags = (manifest: string): string => manifest.replace(/^ *- --initial-cluster.*\n/gm, "");

function isCurrent(pod: StaticPod): boolean {
  const forms = [pod.manifest, pod.withoutDefaults ?? pod.manifest].map(withoutBootstrapFlags);
  return forms.includes(withoutBootstrapFlags(read(manifestPath(pod))));
}

async function reportRollback(pod: StaticPod, failure: string): Promise<void> {
  const isDown = read(lastGood(pod)) && (await failureOf(pod, roll));
  const outcome = isDown ? "is down, also with its old settings" : "runs with its old settings again";
  console.error(`${pod.name} ${outcome}. With the new ones it ${failure}`);
  process.exitCode = 1;
}

async function verify(pod: StaticPod, expectation: Expectation): Promise<void> {
  const failure = pod.manifest && (await failureOf(pod, roll, expectation));
  if (failure) {
    await stop([pod], node);
    place(pod, read(lastGood(pod)));
    await reportRollback(pod, failure);
  }
  rmSync(lastGood(pod));
}

function holdWatchesOf({ name, health }: StaticPod): (() => void) | undefined {
  if (!roll.isAlone || name !== API_SERVER || !health) return undefined;
  const keyPair = { cert: read("/etc/kubernetes/pki/apiserver.crt"), key: read("/etc/kubernetes/pki/apiserver.key") };
  return holdWatches(Number(new URL(health).port), apiServerPid(), keyPair);
}

async function replace(pod: StaticPod): Promise<void> {
  const { name, health } = pod;
  if (!pod.restart && isCurrent(pod)) {
    // A roll that was cut short has placed it, and has not seen it ready.
    if (existsSync(lastGood(pod))) await verify(pod, { earlierLogs: logsOf(name, node) });
    return;
  }
  keep(pod);
  const release = holdWatchesOf(pod);
  await stop([pod], node);
  const expectation = { earlierLogs: logsOf(name, node), former: health && listenerAt(health) };
  place(pod, pod.manifest);
  await verify(pod, expectation);
  release?.();
}

/** Asks systemd now and then. A restart that someone asked for is not counted. */
function kubeletWatcher(): () => string | undefined {
  let askedAt = Date.now();
  return () => {
    if (Date.now() - askedAt < KUBELET_CHECK_MS) return undefined;
    askedAt = Date.now();
    const exits = Number(attempt("systemctl", ["show", "--property=NRestarts", "--value", "kubelet"]).stdout);
    return exits > 1 ? "never started, as the new kubelet keeps exiting." : undefined;
  };
}

/** Another version of the kubelet gives static pods other UIDs, and would restart them all a second time. */
async function replaceAllWithKubelet(version: string): Promise<void> {
  const isEtcd = ({ name }: StaticPod): boolean => name.startsWith("etcd");
  const [etcds, servers] = [pods.filter(isEtcd), pods.filter((pod) => !isEtcd(pod))];
  pods.forEach(keep);
  await stop(servers, node);
  await stop(etcds, node);
  run("systemctl", ["stop", "kubelet"]);
  const earlierLogs = pods.flatMap(({ name }) => logsOf(name, node));
  for (const pod of pods) place(pod, pod.manifest);
  const { status, stderr } = attempt(script("switch-release"), [version, "start"]);
  const obstacle = status === 0 ? kubeletWatcher() : () => `never started, as kubeadm failed:\n${stderr}`;

  for (const pod of [...etcds, ...servers.filter(({ name }) => name === API_SERVER)]) {
    const failure = pod.manifest && (await failureOf(pod, roll, { earlierLogs, obstacle }));
    if (failure) return takeBack(pod, failure);
    // An etcd that has served may have changed its data's format, so it stays.
    rmSync(lastGood(pod));
  }
  run(script("kubelet-checkpoint"), ["drop"]);
  // They may have given up on the API meanwhile.
  for (const pod of servers.filter(({ name }) => name !== API_SERVER))
    await verify(pod, { earlierLogs: logsOf(pod.name, node) });
}

/** A kubelet may not be newer than the API server, so it goes back too. */
async function takeBack(failed: StaticPod, failure: string): Promise<void> {
  pods.forEach(keep);
  await stop(pods, node, 0);
  run("systemctl", ["stop", "kubelet"]);
  for (const pod of pods) place(pod, read(lastGood(pod)));
  run(script("kubelet-checkpoint"), ["restore"]);
  run("systemctl", ["start", "kubelet"]);
  await reportRollback(failed, failure);
  for (const pod of pods) if (pod.name === API_SERVER && pod !== failed) await failureOf(pod, roll);
  for (const pod of pods) rmSync(lastGood(pod));
}

// A command that is cancelled over SSH gets this. No pod may be left with no manifest.
process.on("SIGTERM", () => {
  for (const pod of pods) if (!existsSync(manifestPath(pod))) place(pod, read(lastGood(pod)));
  attempt("systemctl", ["--no-block", "start", "kubelet"]);
  process.exit(1);
});

// A killed run's roll may have made the switch while this one waited for the lock.
const isSwitched = (version: string): boolean => attempt(script("switch-release"), [version, "done"]).status === 0;

if (roll.kubelet && !isSwitched(roll.kubelet)) {
  const release = pods.map(holdWatchesOf).find(Boolean);
  await replaceAllWithKubelet(roll.kubelet);
  release?.();
} else for (const pod of pods) if (!process.exitCode) await replace(pod);
