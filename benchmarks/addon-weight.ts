// What large CRDs cost in state, time and memory, through the Pulumi CLI. sdk-docs/performance.md has the method.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { toYaml } from "../provider/engine/base/yaml.js";
import { configMap } from "../tests/support/addons.js";
import type { ApiServer } from "../tests/support/api-server.js";
import { largeCrdFiles } from "../tests/support/large-crds.js";
import { Stack } from "../tests/support/stack.js";

const SAMPLE_MS = 50;
const PREVIEW = ["preview", "--expect-no-changes"];

async function installed(project: string, server: ApiServer, files: readonly string[]): Promise<Stack> {
  const stack = await Stack.create(project);
  for (const [index, text] of files.entries()) stack.write(`k8s/${index}.yaml`, text);
  stack.program(`new Addon("a", ${JSON.stringify({ kubeconfig: server.kubeconfigPath, files: ["k8s/"] })});`);
  await stack.up();
  return stack;
}

async function previewTime(stack: Stack, command = PREVIEW): Promise<number> {
  const startedAt = performance.now();
  await stack.pulumi(...command);
  return performance.now() - startedAt;
}

/** Linux divides a page among the processes that share it, such as those of `node` itself. Others count it in each. */
function bytesOf(pid: number, residentKib: number): number {
  try {
    return 1024 * Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0);
  } catch {
    return process.platform === "linux" ? 0 : 1024 * residentKib;
  }
}

/** The memory of a process and all its descendants. */
function memoryUnder(root: number): number {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
  const rows = lines.map((line) => line.trim().split(/\s+/).map(Number));
  const total = (id: number): number =>
    rows.reduce(
      (sum, [pid, parent, kib]) => sum + (pid === id ? bytesOf(pid, kib) : parent === id ? total(pid) : 0),
      0,
    );
  return total(root);
}

/** In a run of its own, since sampling takes time. */
async function previewMemory(stack: Stack): Promise<number> {
  const { child, finished } = stack.start(...PREVIEW);
  let peak = 0;
  for (; child.exitCode === null && child.signalCode === null; await sleep(SAMPLE_MS)) {
    peak = Math.max(peak, memoryUnder(child.pid));
  }
  const { code, output } = await finished;
  if (code !== 0) throw new Error(output);
  return peak;
}

/** From the start of a preview to its end, for files that are past a limit. */
async function refusalTime(stack: Stack, kubeconfig: string, files: string): Promise<number> {
  stack.program(`new Addon("a", ${JSON.stringify({ kubeconfig, files: [files] })});`);
  const startedAt = performance.now();
  const output = await stack.failing("preview");
  if (!output.includes("which is the limit")) throw new Error(output);
  return performance.now() - startedAt;
}

export async function refusals(server: ApiServer, rounds: number): Promise<Record<string, number>[]> {
  const stack = await Stack.create("refused");
  const entries = Array.from({ length: 1_000_000 }, (_, at) => `  key-${at}: ${"x".repeat(38)}\n`);
  stack.write("object.yaml", `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: large}\ndata:\n${entries.join("")}`);
  const file = largeCrdFiles(10e6).join("---\n");
  for (let at = 0; at * file.length < 619e6; at++) stack.write(`folder/${at}.yaml`, file);
  const samples: Record<string, number>[] = [];
  for (let round = 0; round < rounds; round++) {
    stack.program(`new Addon("a", ${JSON.stringify({ kubeconfig: server.kubeconfigPath, objs: [configMap("a")] })});`);
    samples.push({
      accepted: await previewTime(stack, ["preview"]),
      largeObject: await refusalTime(stack, server.kubeconfigPath, "object.yaml"),
      largeFolder: await refusalTime(stack, server.kubeconfigPath, "folder/"),
    });
  }
  stack.remove();
  return samples;
}

/** One sample for each round. */
export async function weigh(server: ApiServer, bytes: number, rounds: number): Promise<Record<string, number>[]> {
  const files = largeCrdFiles(bytes);
  const light = await installed("light", server, [toYaml(configMap("only", { colour: "red" }))]);
  const heavy = await installed("heavy", server, files);
  const samples: Record<string, number>[] = [];
  for (let round = 0; round < rounds; round++) {
    samples.push({
      manifests: files.join("").length,
      state: statSync(join(heavy.directory, ".state/.pulumi/stacks/heavy/test.json")).size,
      lightPreview: await previewTime(light),
      heavyPreview: await previewTime(heavy),
      lightMemory: await previewMemory(light),
      heavyMemory: await previewMemory(heavy),
    });
  }
  light.remove();
  heavy.remove();
  return samples;
}
