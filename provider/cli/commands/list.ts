import type { Operation } from "../../engine/base/operation.js";
import { findEngine } from "../../engine/drivers/docker/engine.js";
import { type FoundCluster, findClusters } from "../../engine/drivers/docker/inventory.js";
import { contextName, endpoint } from "../../engine/spec/identity.js";
import { printJson, printTable } from "../terminal.js";

function stateOf({ nodes }: FoundCluster): string {
  const [first = "empty", ...others] = new Set(nodes.map(({ power }) => power));
  return others.length > 0 || first === "missing" ? "degraded" : first;
}

export async function list(operation: Operation, { json }: { json?: boolean }): Promise<void> {
  const clusters = (await findClusters(await findEngine(operation.env))).map((cluster) => {
    const { identity, nodes } = cluster;
    const { name, clusterId } = identity;
    return {
      name,
      clusterId,
      state: stateOf(cluster),
      endpoint: endpoint(identity),
      contextName: contextName(identity),
      nodes,
    };
  });
  if (json) return printJson(clusters);
  printTable([
    ["NAME", "STATE", "NODES", "ENDPOINT"],
    ...clusters.map(({ name, state, nodes, endpoint }) => [name, state, `${nodes.length}`, endpoint]),
  ]);
}
