// Finds the engine that a cluster is on. Another engine must never make the cluster look deleted.
import { PermanentError } from "../../base/errors.js";
import type { EngineRecord } from "../../spec/identity.js";
import type { ClusterLocation, DriverTarget } from "../factory.js";
import { connect, type Engine, findEngine } from "./engine.js";
import { Owned } from "./owned.js";

/** Podman's id is its host's name and its store's path, which all machines that have no name share. */
const isUnique = (id: string): boolean => !/^(localhost(\.localdomain)?:|$)/.test(id);

/** An id changes with Podman's host name, and with the /etc/docker/key.json of Docker before 23. The data does not. */
async function hasCluster(engine: Engine, { clusterId, engine: record }: ClusterLocation): Promise<boolean> {
  if (engine.record.id === record?.id && isUnique(record.id)) return true;
  const owned = new Owned(engine, clusterId);
  return (await owned.network()) !== undefined || (await owned.nodeVolumes()).length > 0;
}

const isDeclaredLost = (clusterId: string, { LOCALCLUSTER_LOST = "" }: NodeJS.ProcessEnv): boolean =>
  LOCALCLUSTER_LOST.split(/[\s,]+/).includes(clusterId);

/** Looks at the address where the cluster was made, and then where the environment points. */
export async function reconnect(cluster: ClusterLocation, env: NodeJS.ProcessEnv): Promise<Engine> {
  const record = cluster.engine as EngineRecord;
  let connectionError: Error | undefined;
  let other: Engine | undefined;
  for (const kind of [undefined, "docker", "podman"] as const) {
    const engine = await (kind ? findEngine(env, kind) : connect(record)).catch((error: Error) => {
      if (!kind) connectionError = error;
      return undefined;
    });
    if (engine && (await hasCluster(engine, cluster))) return engine;
    other ??= engine;
  }
  if (!other) throw connectionError;
  if (isDeclaredLost(cluster.clusterId, env)) return other;
  const found = `The engine at ${other.record.host} (${other.record.id}) has nothing of this cluster`;
  const lines = [
    ...(connectionError ? [connectionError.message] : []),
    `${found}, which was made on the one at ${record.host} (${record.id}). Nothing was changed.`,
    "Start that engine, or point DOCKER_HOST or the Docker context at it.",
    `If it was reset or is gone for good, set LOCALCLUSTER_LOST=${cluster.clusterId} for one \`pulumi up --refresh\` or \`pulumi destroy\` (without Pulumi, \`localcluster up\` or \`delete\`).`,
  ];
  throw new PermanentError(lines.join("\n"));
}

/** The cluster's own engine or, for one that has none, the user's. */
export const engineFor = (target: DriverTarget, env: NodeJS.ProcessEnv): Promise<Engine> =>
  target.engine
    ? reconnect(target as ClusterLocation, env)
    : findEngine(env, target.driver === "podman" ? "podman" : undefined);

/** A preview works with no engine, and `up` fails for want of one anyway. */
export const engineIfRunning = (target: DriverTarget, env: NodeJS.ProcessEnv): Promise<Engine | undefined> =>
  engineFor(target, env).catch((error: unknown) => {
    if (error instanceof PermanentError) return undefined;
    throw error;
  });
