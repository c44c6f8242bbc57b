import type { Driver } from "../hosts/driver.js";
import type { Identity } from "../identity.js";
import type { Operation } from "../operation.js";
import type { ClusterSpec } from "../spec/cluster.js";
import { resolveSources, type Sources } from "../spec/sources.js";

/** One cluster, and the way to its hosts. */
export interface Cluster {
  readonly identity: Identity;
  readonly version: string;
  readonly sources: Sources;
  readonly timeoutSeconds: number;
  readonly driver: Driver;
}

/** Reaches the engine that the cluster was made on. */
export async function openCluster(
  identity: Identity,
  version: string,
  { sources, timeoutSeconds }: Pick<ClusterSpec, "sources" | "timeoutSeconds">,
  operation: Operation,
): Promise<Cluster> {
  const [{ DockerDriver }, { reconnect }] = await Promise.all([
    import("../hosts/docker/driver.js"),
    import("../hosts/docker/engine.js"),
  ]);
  const fields = { identity, version, timeoutSeconds, sources: await resolveSources(sources, operation) };
  return { ...fields, driver: new DockerDriver(await reconnect(identity.engine, operation.env), fields) };
}

export const hasPodNetwork = ({ identity }: Cluster): boolean => identity.cni === "builtin";
