import type { Operation } from "../../engine/base/operation.js";
import { powerDown, powerUp } from "../../engine/cluster/power.js";
import { choose, open, requireRunning } from "../clusters.js";

export async function power(
  operation: Operation,
  state: "running" | "paused" | "stopped",
  name: string | undefined,
): Promise<void> {
  const chosen = await choose(name, operation);
  if (state === "paused")
    requireRunning(
      chosen,
      chosen.nodes.filter((node) => node.power !== "paused"),
    );
  const cluster = await open(chosen, operation, "hosts");
  await (state === "running" ? powerUp(cluster, operation) : powerDown(cluster, state, operation));
  console.log(`${cluster.identity.name} is ${state}`);
}
