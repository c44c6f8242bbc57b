// What a cluster's containers cost, as the engine counts it. `label` picks them.
import { setTimeout as sleep } from "node:timers/promises";
import { docker } from "../../tests/e2e/live-cluster.js";

const SETTLING_MS = 30_000;
const WATCHING_MS = 30_000;

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

async function counters(label: string): Promise<{ at: number; cpuMs: number; bytes: number }> {
  const api = await docker();
  const containers = await api.listContainers({ filters: { label: [label] } });
  const all = await Promise.all(
    containers.map(({ Id }) => api.getContainer(Id).stats({ stream: false, "one-shot": true })),
  );
  return {
    at: performance.now(),
    cpuMs: sum(all.map(({ cpu_stats }) => cpu_stats.cpu_usage.total_usage / 1e6)),
    // As `docker stats` has it.
    bytes: sum(all.map(({ memory_stats: { usage, stats } }) => usage - (stats.inactive_file ?? 0))),
  };
}

export async function idleUsage(label: string): Promise<{ cores: number; megabytes: number }> {
  await sleep(SETTLING_MS);
  const before = await counters(label);
  await sleep(WATCHING_MS);
  const after = await counters(label);
  return { cores: (after.cpuMs - before.cpuMs) / (after.at - before.at), megabytes: after.bytes / 1e6 };
}

/** The mean over the workers, of each one's volumes and of what its container has written. */
export async function megabytesPerWorker(label: string): Promise<number> {
  const api = await docker();
  const [{ Volumes }, containers] = await Promise.all([
    api.df(),
    api.listContainers({ size: true, filters: { label: [label] } }),
  ]);
  const workers = containers.filter(({ Names }) => Names[0]?.includes("worker"));
  const volumes = workers.flatMap(({ Mounts }) => Mounts.map(({ Name }) => Volumes.find((each) => each.Name === Name)));
  const sizes = [...workers.map(({ SizeRw = 0 }) => SizeRw), ...volumes.map((each) => each?.UsageData.Size ?? 0)];
  return sum(sizes) / workers.length / 1e6;
}
