import type { Operation } from "../../base/operation.js";
import type { ClusterLocation, DriverFactory, Reservation } from "../factory.js";
import type { EngineKind } from "./discovery.js";
import { DockerDriver } from "./driver.js";
import { findEngine } from "./engine.js";
import { Owned } from "./owned.js";
import { reconnect } from "./reconnect.js";
import { reserve } from "./reservation.js";
import { requireRootlessNeeds } from "./rootless.js";

const ownedBy = async (identity: ClusterLocation, operation: Operation): Promise<Owned> =>
  new Owned(await reconnect(identity, operation.env), identity.clusterId);

export const factory: DriverFactory = {
  async reserve(request, operation): Promise<Reservation> {
    const engine = await findEngine(operation.env, request.spec.driver as EngineKind | undefined);
    if (engine.record.isRootless) await requireRootlessNeeds(engine);
    return { ...(await reserve(engine, request, operation)), driver: engine.kind, engine: engine.record };
  },
  open: async (cluster, _knownMachines, operation) =>
    new DockerDriver(await reconnect(cluster.identity, operation.env), cluster),
  isLost: async (identity, operation) => (await (await ownedBy(identity, operation)).nodeVolumes()).length === 0,
  removeHosts: async (identity, _knownMachines, _timeoutSeconds, operation) =>
    (await ownedBy(identity, operation)).removeHosts(),
  removeEverything: async (identity, operation) => (await ownedBy(identity, operation)).removeAll(),
};
