import { lazy } from "../../base/lazy.js";
import type { Operation } from "../../base/operation.js";
import type { Identity } from "../../spec/identity.js";
import type { DriverFactory, LocatedMounts } from "../factory.js";
import { locateLocalMounts } from "../mounts.js";
import { vmClusters } from "./records.js";
import { shareProblems } from "./shares.js";

const removeAll = async (identity: Identity, { env }: Operation): Promise<void> =>
  new (await import("./vms.js")).Vms(identity, env).removeAll();

export const factory: DriverFactory = {
  reserve: lazy(async () => (await import("./reservation.js")).reserve),
  open: async (cluster, _knownMachines, operation) => new (await import("./driver.js")).QemuDriver(cluster, operation),
  isLost: async ({ clusterId }, { env }) => !(await vmClusters(env)).some((each) => each.clusterId === clusterId),
  removeHosts: (identity, _knownMachines, _timeoutSeconds, operation) => removeAll(identity, operation),
  removeEverything: removeAll,
  locateMounts(mounts, _target, { projectDirectory }): LocatedMounts {
    const located = locateLocalMounts(mounts, projectDirectory);
    return { located, problems: located.flatMap(shareProblems) };
  },
  async downloadHostImage({ sources, architecture }, operation): Promise<void> {
    await (await import("./image.js")).downloadVmImage(sources.vmImages, architecture, operation);
  },
};
