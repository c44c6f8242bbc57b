// From a name to a cluster, with no program and no state at hand.
import { UsageError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { connectPlatform } from "../../drivers/index.js";
import type { FoundCluster, FoundNode, Platform } from "../../drivers/management.js";
import { contextName, endpoint } from "../../spec/identity.js";
import { suggest } from "../../spec/properties.js";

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
  const platform = await connectPlatform(operation);
  return (await platform.clusters()).map(({ identity, nodes }) => ({
    name: identity.name,
    clusterId: identity.clusterId,
    state: stateOf(nodes),
    endpoint: endpoint(identity),
    contextName: contextName(identity),
    nodes,
  }));
}

export function noSuchCluster({ description, advice }: Platform, name: string | undefined, known: string[]): Error {
  const hint = name && known.length > 0 ? suggest(name, known) : `\`pulumi up\` creates one. ${advice}`;
  return new Error(`There is no cluster${name ? ` called "${name}"` : ""} on ${description}. ${hint}`);
}

/** With no name, the only cluster there is. */
export async function findCluster(name: string | undefined, operation: Operation): Promise<FoundCluster> {
  const platform = await connectPlatform(operation);
  const clusters = await platform.clusters();
  const names = clusters.map(({ identity }) => identity.name);
  if (!name && names.length > 1) throw new UsageError(`Name one of the clusters: ${names.join(", ")}.`);
  const found = clusters.find(({ identity }) => identity.name === (name ?? names[0]));
  if (!found) throw noSuchCluster(platform, name, names);
  return found;
}

/** A node by its full name, or by what follows the cluster's. */
export function findNode({ identity, nodes }: FoundCluster, name: string): FoundNode {
  const node = [`${identity.name}-${name}`, name].flatMap((each) => nodes.filter((one) => one.name === each))[0];
  if (node) return node;
  const known = nodes.map((each) => each.name).join(", ") || "none";
  throw new Error(`The cluster "${identity.name}" has no node called "${name}". It has: ${known}.`);
}

export function requireRunning({ identity }: FoundCluster, nodes: readonly FoundNode[]): void {
  const down = nodes.find(({ power }) => power !== "running");
  if (!down) return;
  // `start` cannot make a node's container again.
  const command = down.power === "missing" ? "pulumi up --refresh" : `localcluster start ${identity.name}`;
  throw new Error(`The node ${down.name} is ${down.power}. Run \`${command}\` first.`);
}
