import type { Operation } from "../../base/operation.js";
import type { Identity } from "../../spec/identity.js";
import { chooseApiPort } from "../api-port.js";
import type { DriverFactory, Reservation } from "../factory.js";
import { bindFailure, localSubnets } from "../local-network.js";
import { chooseSubnets } from "../subnet-choice.js";
import { UPLINK_SUBNET } from "./arguments.js";
import { QemuDriver } from "./driver.js";
import { requireQemu, Vms, vmClusters } from "./vms.js";

const removeAll = (identity: Identity, { env }: Operation): Promise<void> => new Vms(identity, env).removeAll();

export const factory: DriverFactory = {
  async reserve({ spec }, { env }): Promise<Reservation> {
    await requireQemu(env);
    const others = await vmClusters(env);
    const port = await chooseApiPort(spec, async (claim) => {
      const holder = others.find((each) => each.port === claim.hostPort);
      if (holder) return `the API of the cluster "${holder.name}"`;
      return (await bindFailure(claim)) === "EADDRINUSE" ? "another program on this machine" : undefined;
    });
    // Each cluster has a link of its own, so two may have the same subnets.
    const subnets = chooseSubnets(spec.networking, {
      networks: [],
      routes: [...localSubnets(), UPLINK_SUBNET],
      otherClusters: [],
    });
    return { driver: "qemu", ...subnets, listenAddress: spec.apiServer.listenAddress, port };
  },
  open: async (cluster, _knownMachines, operation) => new QemuDriver(cluster, operation),
  isLost: async ({ clusterId }, { env }) => !(await vmClusters(env)).some((each) => each.clusterId === clusterId),
  removeHosts: (identity, _knownMachines, _timeoutSeconds, operation) => removeAll(identity, operation),
  removeEverything: removeAll,
};
