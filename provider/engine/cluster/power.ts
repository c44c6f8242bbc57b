import { PermanentError } from "../base/errors.js";
import { withLock } from "../base/lock.js";
import type { Operation } from "../base/operation.js";
import type { Driver } from "../drivers/driver.js";
import { readRecord } from "../node/record.js";
import type { Cluster } from "./cluster.js";
import { awaitUsable } from "./readiness.js";
import { withContext } from "./steps/context.js";

async function hostsAndSidecars(driver: Driver): Promise<string[]> {
  const [hosts, sidecars = []] = await Promise.all([driver.hosts(), driver.sidecars?.list()]);
  return [...hosts, ...sidecars].map(({ name }) => name);
}

/** Stops or pauses every host, those of `ClusterNode`s too. */
export function powerDown(cluster: Cluster, state: "stopped" | "paused", operation: Operation): Promise<void> {
  const { driver, identity } = cluster;
  return withLock(identity.clusterId, operation, async () => {
    const halt = state === "stopped" ? driver.stop : driver.pause;
    if (!halt) throw new PermanentError(`state: the driver "${identity.driver}" cannot pause nodes. Use "stopped".`);
    operation.status(state === "stopped" ? "stopping the nodes" : "pausing the nodes");
    const names = [driver.endpoint?.name ?? [], await hostsAndSidecars(driver)].flat();
    await Promise.all(names.map((name) => halt.call(driver, name)));
  });
}

/** Undoes `powerDown` with no program at hand, so it repairs nothing. `converge` does both. */
export function powerUp(cluster: Cluster, outer: Operation): Promise<void> {
  const { driver, identity } = cluster;
  return withLock(identity.clusterId, outer, async (operation) => {
    const resume = (name: string): Promise<void> => driver.resume?.(name) ?? driver.start(name, operation);
    operation.status("starting the nodes");
    await Promise.all((await hostsAndSidecars(driver)).map(resume));
    const hosts = await driver.hosts();
    const { version, suspended } = await readRecord(driver.host(hosts[0]?.name ?? ""), operation.signal);
    // Hosts that have never had Kubernetes have no load balancer.
    if (!version) return;
    if (driver.endpoint?.name) await resume(driver.endpoint.name);
    if (!suspended) await withContext(cluster, operation, (context) => awaitUsable(context, hosts));
  });
}
