import { lazy } from "../../base/lazy.js";
import type { Operation } from "../../base/operation.js";
import { program } from "../../node/paths.js";
import { type KnownMachines, keyOf } from "../../spec/machine.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../spec/scalars.js";
import type { Driver } from "../driver.js";
import type { DriverCluster, DriverFactory } from "../factory.js";

const open = async (
  cluster: Pick<DriverCluster, "identity" | "timeoutSeconds">,
  knownMachines: KnownMachines,
  operation: Operation,
): Promise<Driver> => new (await import("./driver.js")).MachineDriver(cluster, knownMachines, operation);

/** Control planes go last: they have the inventory, which a second try needs. */
async function resetAll(driver: Driver): Promise<string[]> {
  const hosts = await driver.hosts();
  for (const role of ["worker", "control-plane"]) {
    await Promise.all(hosts.filter((host) => host.role === role).map(({ name }) => driver.remove(name)));
  }
  return hosts.map(({ name }) => name);
}

export const factory: DriverFactory = {
  reserve: lazy(async () => (await import("./reservation.js")).reserve),
  open,
  // The machines that it was made with may all have been replaced by others.
  isLost: async () => false,
  async removeHosts(identity, knownMachines, timeoutSeconds, operation): Promise<void> {
    const found = await resetAll(await open({ identity, timeoutSeconds }, knownMachines, operation));
    for (const machine of knownMachines.others.filter(({ name }) => !found.includes(name))) {
      const advice = `If that is a node at another address, run \`sudo ${program("leave")}\` on it.`;
      operation.warn(`${keyOf(machine)} is no longer ${machine.name}. ${advice}`);
    }
  },
  async removeEverything(identity, operation): Promise<void> {
    const { first = [], hostKeys } = identity.machines ?? {};
    const knownMachines = { desired: [], others: first, hostKeys: { ...hostKeys } };
    await resetAll(await open({ identity, timeoutSeconds: DEFAULT_TIMEOUT_SECONDS }, knownMachines, operation));
  },
  recognise: lazy(async () => (await import("./recognition.js")).recognise),
  hasUserMoved: lazy(async () => (await import("./user-moved.js")).hasUserMoved),
};
