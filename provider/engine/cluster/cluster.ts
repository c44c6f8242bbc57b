import type { Driver } from "../hosts/driver.js";
import type { Identity } from "../identity.js";
import type { Sources } from "../spec/sources.js";

/** One cluster, and the way to its hosts. */
export interface Cluster {
  readonly identity: Identity;
  readonly version: string;
  readonly sources: Sources;
  readonly timeoutSeconds: number;
  readonly driver: Driver;
}

/** Reaches the engine that the cluster was made on. */
export async function openCluster(fields: Omit<Cluster, "driver">, env: NodeJS.ProcessEnv): Promise<Cluster> {
  const [{ DockerDriver }, { reconnect }] = await Promise.all([
    import("../hosts/docker/driver.js"),
    import("../hosts/docker/engine.js"),
  ]);
  return { ...fields, driver: new DockerDriver(await reconnect(fields.identity.engine, env), fields) };
}

export const hasPodNetwork = ({ identity }: Pick<Cluster, "identity">): boolean => identity.cni === "builtin";
