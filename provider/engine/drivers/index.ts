// The one list of the drivers.
import type { DriverName } from "../spec/drivers.js";
import type { DriverFactory } from "./factory.js";

const engine = async (): Promise<DriverFactory> => (await import("./docker/factory.js")).factory;
const machines = async (): Promise<DriverFactory> => (await import("./machines/factory.js")).factory;

const FACTORIES: Record<DriverName, () => Promise<DriverFactory>> = {
  docker: engine,
  podman: engine,
  ssh: machines,
  local: machines,
  qemu: async () => (await import("./qemu/factory.js")).factory,
};

/** With no driver named, whichever engine is found. */
export const factoryOf = (driver: DriverName = "docker"): Promise<DriverFactory> => FACTORIES[driver]();
