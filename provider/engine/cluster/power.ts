import { gatewayName } from "../identity.js";
import { withLock } from "../lock.js";
import type { Operation } from "../operation.js";
import type { Cluster } from "./cluster.js";

/** Stops or pauses every host, those of `ClusterNode`s too. `converge` brings them back. */
export function powerDown(cluster: Cluster, state: "stopped" | "paused", operation: Operation): Promise<void> {
  const { driver, identity } = cluster;
  return withLock(identity.clusterId, operation, async () => {
    operation.status(state === "stopped" ? "stopping the nodes" : "pausing the nodes");
    const names = [gatewayName(identity), ...(await driver.hosts()).map(({ name }) => name)];
    await Promise.all(names.map((name) => (state === "stopped" ? driver.stop(name) : driver.pause(name))));
  });
}
