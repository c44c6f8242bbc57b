// From a name on the command line to a cluster.

import type { Operation } from "../engine/base/operation.js";
import { type Cluster, openCluster } from "../engine/cluster/cluster.js";
import { type Engine, findEngine } from "../engine/drivers/docker/engine.js";
import { type FoundCluster, findClusters, type Keys, readKeys } from "../engine/drivers/docker/inventory.js";
import { createAuthority, issueAdmin } from "../engine/node/kubeadm/certificates.js";
import { clusterSchema } from "../engine/spec/cluster.js";
import { suggest } from "../engine/spec/properties.js";
import { DEFAULT_VERSION } from "../engine/spec/version.js";
import { UsageError } from "./terminal.js";

export interface Chosen extends FoundCluster {
  readonly engine: Engine;
}

/** With no name, the only cluster there is. */
function pick({ record }: Engine, clusters: readonly FoundCluster[], name: string | undefined): FoundCluster {
  const names = clusters.map(({ identity }) => identity.name);
  if (names.length === 0)
    throw new Error(
      `The engine at ${record.host} has no cluster. Make one with \`pulumi up\`, or point DOCKER_HOST or the Docker context at another engine.`,
    );
  if (!name && names.length > 1) throw new UsageError(`Name one of the clusters: ${names.join(", ")}.`);
  const found = clusters.find(({ identity }) => identity.name === (name ?? names[0]));
  if (!found)
    throw new Error(`The engine at ${record.host} has no cluster called "${name}". ${suggest(`${name}`, names)}`);
  return found;
}

export async function choose(name: string | undefined, { env }: Operation): Promise<Chosen> {
  const engine = await findEngine(env);
  return { ...pick(engine, await findClusters(engine), name), engine };
}

/** Hosts that were made with `kubernetes: false` have no keys, and no API that would ask for them. */
async function keysOf(chosen: Chosen, need: "api" | "hosts"): Promise<Keys> {
  const keys = await readKeys(chosen.engine, chosen);
  if (keys) return keys;
  const { name } = chosen.identity;
  if (!chosen.nodes.some(({ role, power }) => role === "control-plane" && power !== "missing"))
    throw new Error(`The cluster "${name}" has no control plane. Run \`pulumi up --refresh\`.`);
  if (need === "api") throw new Error(`"${name}" has no Kubernetes yet. Run \`pulumi up\`, without kubernetes: false.`);
  return { ca: await createAuthority(), secretsKey: "", version: DEFAULT_VERSION };
}

/** With an administrator's certificate of its own. */
export async function open(chosen: Chosen, operation: Operation, need: "api" | "hosts" = "api"): Promise<Cluster> {
  const { ca, secretsKey, version } = await keysOf(chosen, need);
  const identity = {
    ...chosen.identity,
    driver: chosen.engine.kind,
    engine: chosen.engine.record,
    ca,
    secretsKey,
    admin: await issueAdmin(ca),
  };
  return openCluster(identity, version, clusterSchema.parse({}), operation);
}

/** A node by its full name, or by what follows the cluster's. */
export function nodeOf({ identity, nodes }: FoundCluster, name: string): FoundCluster["nodes"][number] {
  const node = [`${identity.name}-${name}`, name].flatMap((each) => nodes.filter((one) => one.name === each))[0];
  if (!node)
    throw new Error(
      `"${identity.name}" has no node called "${name}". It has: ${nodes.map((each) => each.name).join(", ")}.`,
    );
  return node;
}

export function requireRunning({ identity }: FoundCluster, nodes: FoundCluster["nodes"]): void {
  const down = nodes.find(({ power }) => power !== "running");
  if (down) throw new Error(`${down.name} is ${down.power}. Run \`localcluster start ${identity.name}\` first.`);
}
