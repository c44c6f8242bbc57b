// One round of the benchmark. Each cluster is made only if a chosen measure needs it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startCluster } from "../../provider/testing.js";
import { EARLIER_VERSIONS, KUBERNETES_VERSION } from "../../tests/support/programs.js";
import type { Stack } from "../../tests/support/stack.js";
import type { Clock } from "./clock.js";
import { secondsFor } from "./commands.js";
import { type Contender, NAME } from "./contender.js";
import { writeLargeImage } from "./large-image.js";
import type { Ours } from "./ours.js";
import { planningMilliseconds } from "./planning.js";
import { expectControllersSince } from "./probe.js";
import type { Results } from "./results.js";
import { WORKLOAD } from "./samples.js";
import { timeline } from "./timeline.js";
import { idleUsage, megabytesPerWorker } from "./usage.js";

const ON_ONE_NODE = ["one-node", "idle", "preview", "flag", "from-stopped", "destroy"] as const;
export const MEASURES = [
  ...ON_ONE_NODE,
  "reset",
  "upgrade",
  "three-nodes",
  "worker",
  "planning",
  "large-image",
] as const;
export type Measure = (typeof MEASURES)[number];

const PREVIEWS = 3;
const ONE_FLAG = { extraArgs: { apiServer: { "event-ttl": "2h" } } };

export interface Bench {
  wants(...anyOf: Measure[]): boolean;
  readonly ours: Ours;
  /** A stack with one resource that does nothing. */
  readonly empty: Stack;
  readonly clock: Clock;
  readonly results: Results;
  /** The folder for the timelines. */
  readonly output: string;
}

async function timeOurs({ ours, clock, output }: Bench, measure: string, args: object, node?: string): Promise<void> {
  const { start, returned, end } = await clock.timeToUsable(measure, ours.kubeconfig, () => ours.up(args), node);
  await expectControllersSince(ours.kubeconfig, returned);
  const whole = [
    { name: "pulumi up", start, end: returned },
    { name: "a pod reaches a Service", start: returned, end },
  ];
  writeFileSync(join(output, `${measure.replaceAll(" ", "-")}.svg`), timeline([...whole, ...ours.spans()]));
}

async function noteIdle({ results }: Bench, prefix: string, label: string): Promise<void> {
  const { cores, megabytes } = await idleUsage(label);
  results.add(`${prefix}idle memory, MB`, megabytes);
  results.add(`${prefix}idle CPU, cores`, cores);
}

async function ourOneNode(bench: Bench): Promise<void> {
  const { wants, ours, empty, clock, results } = bench;
  await timeOurs(bench, "one node", {});
  if (wants("idle")) await noteIdle(bench, "", ours.label);
  await empty.up();
  for (let time = 0; wants("preview") && time < PREVIEWS; time++) {
    results.add("preview, s", await secondsFor(() => ours.stack.pulumi("preview", "--expect-no-changes")));
    results.add("empty stack: preview, s", await secondsFor(() => empty.pulumi("preview", "--expect-no-changes")));
  }
  const args = wants("flag") ? ONE_FLAG : {};
  if (wants("flag")) await timeOurs(bench, "one flag", args);
  if (wants("from-stopped")) {
    await ours.up({ ...args, state: "stopped" });
    await timeOurs(bench, "from stopped", args);
  }
  const { seconds } = await clock.time("destroy", () => ours.remove());
  results.add("destroy less an empty stack's, s", seconds - (await secondsFor(() => empty.destroy())));
}

async function ourReset({ clock }: Bench): Promise<void> {
  const cluster = await startCluster({ kubernetesVersion: KUBERNETES_VERSION });
  try {
    await cluster.apply(WORKLOAD);
    await clock.timeToUsable("a reset", cluster.kubeconfigPath, () => cluster.reset());
  } finally {
    await cluster.destroy();
  }
}

/** The first cluster has put the later version in the cache. */
async function ourUpgrade(bench: Bench): Promise<void> {
  await bench.ours.up({ kubernetesVersion: EARLIER_VERSIONS.at(-1) });
  await timeOurs(bench, "an upgrade", {});
  await bench.ours.remove();
}

async function ourThreeNodes(bench: Bench): Promise<void> {
  const { wants, ours, results } = bench;
  if (wants("three-nodes")) {
    await timeOurs(bench, "three nodes", { workers: 2 });
    results.add("disk of a worker, MB", await megabytesPerWorker(ours.label));
  }
  if (wants("worker")) {
    await ours.up({ workers: 1 });
    await timeOurs(bench, "a second worker", { workers: 2 }, `${NAME}-worker-2`);
  }
  await ours.remove();
}

/** Returns how long the deletion took. */
async function theirOneNode(bench: Bench, rival: Contender): Promise<number> {
  const { wants, clock, results } = bench;
  const creation = await clock.timeToUsable("kind: one node", rival.kubeconfig, () => rival.create(0));
  if (wants("idle")) await noteIdle(bench, "kind: ", rival.label);
  const deletion = await clock.time("kind: delete", () => rival.remove());
  results.add("kind: one node made again, s", deletion.seconds + creation.seconds);
  return deletion.seconds;
}

async function theirThreeNodes({ clock, results }: Bench, rival: Contender, deletion: number): Promise<void> {
  const { seconds } = await clock.timeToUsable("kind: three nodes", rival.kubeconfig, () => rival.create(2));
  results.add("kind: three nodes made again, s", deletion + seconds);
  results.add("kind: disk of a worker, MB", await megabytesPerWorker(rival.label));
  await rival.remove();
}

/** Without `rival`, only our side is measured. */
export async function round(bench: Bench, rival?: Contender): Promise<void> {
  const { wants, results } = bench;
  if (wants(...ON_ONE_NODE)) await ourOneNode(bench);
  const deletion =
    rival && wants(...ON_ONE_NODE, "reset", "upgrade", "worker", "three-nodes") && (await theirOneNode(bench, rival));
  if (wants("reset")) await ourReset(bench);
  if (wants("upgrade")) await ourUpgrade(bench);
  if (wants("three-nodes", "worker")) {
    await ourThreeNodes(bench);
    if (rival && deletion) await theirThreeNodes(bench, rival, deletion);
  }
  if (!wants("planning")) return;
  results.add("planning 1,000 nodes, ms", await planningMilliseconds(1000));
  results.add("planning 100 nodes, ms", await planningMilliseconds(100));
}

export async function loadLargeImage({ ours, results }: Bench): Promise<void> {
  const archive = await writeLargeImage(ours.stack.directory);
  await ours.up({ images: [archive], timeoutSeconds: 900 });
  results.add("the provider with a 2 GB image, MB", Math.max(...ours.spans().map(({ peakBytes }) => peakBytes)) / 1e6);
}

export async function firstCluster(bench: Bench): Promise<void> {
  await timeOurs(bench, "the first cluster", {});
  await bench.ours.remove();
}
