import type { Operation } from "../base/operation.js";
import { listedMachines } from "./desired-state.js";
import { partOf } from "./inputs/known.js";
import type { ClusterInputs } from "./state.js";

/** Whether the cluster has hosts, and all are stopped or paused as the arguments ask. Then it has run before. */
export async function isPoweredDown(
  { args, identity, version }: ClusterInputs,
  operation: Operation,
): Promise<boolean> {
  const spec = partOf(args, "state", "kubernetes", "driver", "controlPlanes", "nodeDefaults");
  if (!identity || !spec?.kubernetes || spec.state === "running") return false;
  const { openCluster } = await import("./cluster.js");
  const knownMachines = {
    desired: [],
    others: listedMachines(spec, identity.name),
    hostKeys: { ...identity.machines?.hostKeys },
  };
  const { driver } = await openCluster(identity, version, spec, operation, knownMachines);
  const hosts = await driver.hosts();
  return hosts.length > 0 && hosts.every(({ power }) => power === spec.state);
}
