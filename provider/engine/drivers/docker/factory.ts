import { lazy } from "../../base/lazy.js";
import type { Operation } from "../../base/operation.js";
import type { Driver } from "../driver.js";
import type { ClusterLocation, DriverFactory } from "../factory.js";
import { locateMounts } from "./mount-sources.js";
import type { Owned } from "./owned.js";

async function ownedBy(identity: ClusterLocation, { env }: Operation): Promise<Owned> {
  const [{ Owned }, { reconnect }] = await Promise.all([import("./owned.js"), import("./reconnect.js")]);
  return new Owned(await reconnect(identity, env), identity.clusterId);
}

export const factory: DriverFactory = {
  reserve: lazy(async () => (await import("./reservation.js")).reserve),
  async open(cluster, _knownMachines, operation): Promise<Driver> {
    const { DockerDriver } = await import("./driver.js");
    return new DockerDriver((await ownedBy(cluster.identity, operation)).engine, cluster);
  },
  isLost: async (identity, operation) => (await (await ownedBy(identity, operation)).nodeVolumes()).length === 0,
  removeHosts: async (identity, _knownMachines, _timeoutSeconds, operation) =>
    (await ownedBy(identity, operation)).removeHosts(),
  removeEverything: async (identity, operation) => (await ownedBy(identity, operation)).removeAll(),
  locateMounts,
  checkRequirements: lazy(async () => (await import("./reservation.js")).checkRequirements),
  checkPorts: lazy(async () => (await import("./port-holders.js")).checkPorts),
  async downloadHostImage(release, operation): Promise<void> {
    const { downloadImage } = await import("../../sources/images.js");
    await downloadImage(release.sources.baseImage, release, operation);
  },
};
