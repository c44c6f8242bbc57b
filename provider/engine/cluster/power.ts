import { withLock } from "../base/lock.js";
import type { Operation } from "../base/operation.js";
import { readRecord } from "../node/record.js";
import { gatewayName } from "../spec/identity.js";
import type { Cluster } from "./cluster.js";
import { awaitUsable } from "./readiness.js";
import { withContext } from "./steps/context.js";

async function besidesGateway({ driver }: Cluster): Promise<string[]> {
  const [hosts, sidecars] = await Promise.all([driver.hosts(), driver.sidecars()]);
  return [...hosts, ...sidecars].map(({ name }) => name);
}

/** Stops or pauses every host, those of `ClusterNode`s too. */
export function powerDown(cluster: Cluster, state: "stopped" | "paused", operation: Operation): Promise<void> {
  const { driver, identity } = cluster;
  return withLock(identity.clusterId, operation, async () => {
    operation.status(state === "stopped" ? "stopping the nodes" : "pausing the nodes");
    const names = [gatewayName(identity), ...(await besidesGateway(cluster))];
    await Promise.all(names.map((name) => (state === "stopped" ? driver.stop(name) : driver.pause(name))));
  });
}

/** Undoes `powerDown` with no program at hand, so it mends nothing. `converge` does both. */
export function powerUp(cluster: Cluster, outer: Operation): Promise<void> {
  const { driver, identity } = cluster;
  return withLock(identity.clusterId, outer, async (operation) => {
    operation.status("starting the nodes");
    await Promise.all((await besidesGateway(cluster)).map((name) => driver.resume(name)));
    const hosts = await driver.hosts();
    const { version, suspended } = await readRecord(driver.host(hosts[0]?.name ?? ""), operation.signal);
    // Hosts that have never had Kubernetes have no gateway.
    if (!version) return;
    await driver.resume(gatewayName(identity));
    if (!suspended) await withContext(cluster, operation, (context) => awaitUsable(context, hosts));
  });
}
