import type { Operation } from "../../base/operation.js";
import type { FoundNode } from "../../drivers/management.js";
import { contextName, endpoint } from "../../spec/identity.js";
import { clustersOn, connectPlatforms } from "./find.js";

export interface ClusterSummary {
  readonly name: string;
  readonly clusterId: string;
  readonly state: Exclude<FoundNode["power"], "missing"> | "empty" | "degraded";
  readonly endpoint: string;
  readonly contextName: string;
  readonly nodes: readonly FoundNode[];
}

function stateOf(nodes: readonly FoundNode[]): ClusterSummary["state"] {
  const [first = "empty", ...others] = new Set(nodes.map(({ power }) => power));
  return others.length > 0 || first === "missing" ? "degraded" : first;
}

export async function listClusters(operation: Operation): Promise<ClusterSummary[]> {
  return (await clustersOn(await connectPlatforms(operation))).map(({ identity, nodes }) => ({
    name: identity.name,
    clusterId: identity.clusterId,
    state: stateOf(nodes),
    endpoint: endpoint(identity),
    contextName: contextName(identity),
    nodes,
  }));
}
