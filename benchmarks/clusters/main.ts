// Our clusters against kind's, in turn on one engine. sdk-docs/performance.md has the method.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../../scripts/run.js";
import { docker } from "../../tests/e2e/live-cluster.js";
import { isInLab } from "../../tests/lab/layout.js";
import { KUBERNETES_VERSION } from "../../tests/support/programs.js";
import { Stack } from "../../tests/support/stack.js";
import { secondsFor } from "./commands.js";
import { type Contender, NAME } from "./contender.js";
import { kind } from "./kind.js";
import { writeLargeImage } from "./large-image.js";
import { Ours } from "./ours.js";
import { planningMilliseconds } from "./planning.js";
import { probe } from "./probe.js";
import { Results } from "./results.js";
import { timeline } from "./timeline.js";
import { idleUsage, kubernetesSeconds, megabytesPerWorker } from "./usage.js";

const EMPTY = `class Empty extends pulumi.dynamic.Resource {}
new Empty({ create: async () => ({ id: "empty" }) }, "empty", {});`;
const PREVIEWS = 3;

const { values } = parseArgs({ options: { rounds: { type: "string", default: "3" } } });
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds: must be a whole number, from 1.");

const output = join(root, ".bench");
mkdirSync(output, { recursive: true });
const results = new Results();
const [stack, empty] = [await Stack.create("benchmark"), await Stack.create("empty")];
const ours = new Ours(stack);
empty.write("index.js", `import * as pulumi from "@pulumi/pulumi";\n${EMPTY}`);

/** From the start of `command` until the cluster is usable. The probe's pods are removed off the clock. */
async function timeToUsable(contender: Contender, command: () => Promise<unknown>, node?: string) {
  const start = Date.now();
  await command();
  const returned = Date.now();
  const clear = await probe(contender.kubeconfig, node);
  const end = Date.now();
  const work = contender === ours ? await kubernetesSeconds(ours.label) : 0;
  await clear();
  return { start, returned, end, work, seconds: (end - start) / 1000 };
}

async function noteIdle(prefix: string, { label }: Contender): Promise<void> {
  const { cores, megabytes } = await idleUsage(label);
  results.add(`${prefix}idle memory, MB`, megabytes);
  results.add(`${prefix}idle CPU, cores`, cores);
}

async function ourOneNode(): Promise<void> {
  const { start, returned, end, work, seconds } = await timeToUsable(ours, () => ours.create(0));
  results.add("one node, s", seconds);
  results.add("one node: Kubernetes' own CPU, s", work);
  const whole = [
    { name: "pulumi up", start, end: returned },
    { name: "a pod reaches a Service", start: returned, end },
  ];
  writeFileSync(join(output, "timeline.svg"), timeline([...whole, ...ours.spans()]));
  await noteIdle("", ours);

  await empty.up();
  for (let time = 0; time < PREVIEWS; time++) {
    results.add("preview, s", await secondsFor(() => stack.pulumi("preview", "--expect-no-changes")));
    results.add("empty stack: preview, s", await secondsFor(() => empty.pulumi("preview", "--expect-no-changes")));
  }
  await ours.create(0, { state: "stopped" });
  results.add("from stopped, s", (await timeToUsable(ours, () => ours.create(0))).seconds);
  const [own, ofEmpty] = [await secondsFor(() => ours.remove()), await secondsFor(() => empty.destroy())];
  results.add("destroy less an empty stack's, s", own - ofEmpty);
}

/** Returns how long the deletion took. */
async function theirOneNode(rival: Contender): Promise<number> {
  results.add("kind: one node, s", (await timeToUsable(rival, () => rival.create(0))).seconds);
  await noteIdle("kind: ", rival);
  const deletion = await secondsFor(() => rival.remove());
  results.add("kind: delete, s", deletion);
  return deletion;
}

async function ourThreeNodes(): Promise<void> {
  const { work, seconds } = await timeToUsable(ours, () => ours.create(2));
  results.add("three nodes, s", seconds);
  results.add("three nodes: Kubernetes' own CPU, s", work);
  results.add("disk of a worker, MB", await megabytesPerWorker(ours.label));
  await ours.create(1);
  results.add("a second worker, s", (await timeToUsable(ours, () => ours.create(2), `${NAME}-worker-2`)).seconds);
  await ours.remove();
}

async function theirThreeNodes(rival: Contender, deletion: number): Promise<void> {
  const { seconds } = await timeToUsable(rival, () => rival.create(2));
  results.add("kind: three nodes, s", seconds);
  results.add("kind: made again with it, s", deletion + seconds);
  results.add("kind: disk of a worker, MB", await megabytesPerWorker(rival.label));
  await rival.remove();
}

async function loadLargeImage(): Promise<void> {
  const archive = await writeLargeImage(stack.directory);
  await ours.create(0, { images: [archive], timeoutSeconds: 900 });
  results.add("the provider with a 2 GB image, MB", Math.max(...ours.spans().map(({ peakBytes }) => peakBytes)) / 1e6);
}

let rival: Awaited<ReturnType<typeof kind>> | undefined;
try {
  results.add("the first cluster, s", (await timeToUsable(ours, () => ours.create(0))).seconds);
  await ours.remove();
  rival = await kind(stack.directory);
  for (let round = 0; round < rounds; round++) {
    await ourOneNode();
    const deletion = await theirOneNode(rival);
    await ourThreeNodes();
    await theirThreeNodes(rival, deletion);
    results.add("planning 1,000 nodes, ms", await planningMilliseconds(1000));
    results.add("planning 100 nodes, ms", await planningMilliseconds(100));
  }
  await loadLargeImage();
} finally {
  await rival?.remove();
  await Promise.all([stack.dispose(), empty.dispose()]);
}

const { ServerVersion, NCPU } = await (await docker()).info();
const setting = {
  kubernetes: KUBERNETES_VERSION,
  kind: rival.version,
  engine: ServerVersion,
  cpus: NCPU,
  lab: isInLab(),
};
const { ratios, measures } = results;
writeFileSync(join(output, "results.json"), `${JSON.stringify({ setting, ratios, measures }, undefined, 2)}\n`);
console.table(ratios);
console.log(`The samples and the timeline are in ${output}.`);
