// From a name to a cluster, with no program and no state at hand.
import { messageOf, UsageError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { factoryOf } from "../../drivers/index.js";
import type { FoundCluster, FoundNode, Management, Platform } from "../../drivers/management.js";
import { DRIVER_NAMES } from "../../spec/drivers.js";
import { suggest } from "../../spec/properties.js";

/** Of every driver that has the capability. Drivers that share a factory count once. */
export async function managedDrivers(): Promise<Management[]> {
  const factories = new Set(await Promise.all(DRIVER_NAMES.map((name) => factoryOf(name))));
  return [...factories].flatMap(({ management }) => management ?? []);
}

/** A platform that cannot be reached is an error only when no other can be. */
export async function connectPlatforms(operation: Operation): Promise<Platform[]> {
  const results = await Promise.allSettled((await managedDrivers()).map((driver) => driver.connect(operation)));
  const platforms = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const failures = results.flatMap((result) => (result.status === "rejected" ? result.reason : []));
  if (platforms.length === 0) throw failures[0];
  for (const failure of failures) operation.warn(messageOf(failure));
  return platforms;
}

export const clustersOn = async (platforms: readonly Platform[]): Promise<FoundCluster[]> =>
  (await Promise.all(platforms.map((platform) => platform.clusters()))).flat();

export function noSuchCluster(platforms: readonly Platform[], name: string | undefined, known: string[]): Error {
  const where = platforms.map(({ description }) => description).join(" or ");
  const advice =
    name && known.length > 0
      ? [suggest(name, known)]
      : ["`pulumi up` creates one.", ...platforms.map(({ advice }) => advice)];
  return new Error(`There is no cluster${name ? ` called "${name}"` : ""} on ${where}. ${advice.join(" ")}`);
}

/** With no name, the only cluster there is. */
export async function findCluster(name: string | undefined, operation: Operation): Promise<FoundCluster> {
  const platforms = await connectPlatforms(operation);
  const clusters = await clustersOn(platforms);
  const names = clusters.map(({ identity }) => identity.name);
  if (!name && names.length > 1) throw new UsageError(`Name one of the clusters: ${names.join(", ")}.`);
  const found = clusters.find(({ identity }) => identity.name === (name ?? names[0]));
  if (!found) throw noSuchCluster(platforms, name, names);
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
