import { randomBytes } from "node:crypto";
import type { Operation } from "../../base/operation.js";
import { hostOf, prefixOf } from "../../base/subnets.js";
import { program } from "../../node/paths.js";
import { type Address, API_PORT, type Identity } from "../../spec/identity.js";
import type { HostKeyPins } from "../../spec/machine.js";
import { type KnownMachines, keyOf } from "../../spec/machine.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../spec/scalars.js";
import { UPSTREAM } from "../../spec/sources.js";
import type { DriverFactory, Reservation } from "../factory.js";
import { localSubnets } from "../local-network.js";
import { chooseSubnets } from "../subnet-choice.js";
import { OwnMachineDriver } from "./driver.js";
import { type Admitted, admit, connectTo } from "./preflight.js";

function sharedAddress({ virtualIp, endpoint }: { virtualIp?: string; endpoint?: string }): Address | undefined {
  if (virtualIp) return { host: virtualIp, port: API_PORT };
  return endpoint
    ? { host: hostOf(new URL(`https://${endpoint}`)), port: Number(endpoint.replace(/.*:/, "")) }
    : undefined;
}

/** Control planes go last: they have the roster, which a second try needs. */
async function resetAll(
  identity: Identity,
  knownMachines: KnownMachines,
  timeoutSeconds: number,
  operation: Operation,
): Promise<string[]> {
  const driver = new OwnMachineDriver({ identity, sources: UPSTREAM, timeoutSeconds }, knownMachines, operation);
  const hosts = await driver.hosts();
  for (const role of ["worker", "control-plane"]) {
    await Promise.all(hosts.filter((host) => host.role === role).map(({ name }) => driver.remove(name)));
  }
  return hosts.map(({ name }) => name);
}

export const factory: DriverFactory = {
  async reserve({ spec, machines }, operation): Promise<Reservation> {
    const { networking, apiServer } = spec;
    const { virtualIp, endpoint, listenAddress } = apiServer;
    const hostKeys: HostKeyPins = {};
    operation.status("checking the machines");
    const candidates = machines.map((machine) => ({ machine, host: connectTo(machine, hostKeys, operation) }));
    const admitted = await admit(candidates, { ...networking, virtualIp }, operation);
    const theirs = admitted.flatMap(({ survey }) => survey.route ?? []).filter((route) => prefixOf(route) >= 7);
    const { podSubnet, serviceSubnet } = chooseSubnets(networking, {
      networks: [],
      routes: [...localSubnets(), ...theirs],
      otherClusters: [],
    });
    const first = admitted.find(({ machine }) => machine.role === "control-plane") as Admitted;
    const shared = sharedAddress(apiServer);
    return {
      driver: spec.driver ?? "ssh",
      ...{ nodeSubnet: [], podSubnet, serviceSubnet, listenAddress, port: API_PORT },
      machines: {
        api: shared ?? { host: first.reachedAt, port: API_PORT },
        internalApi: shared ?? { host: first.addresses[0], port: API_PORT },
        ...{ virtualIp, endpoint, hostKeys, first: machines },
        rosterKey: randomBytes(32).toString("base64"),
      },
    };
  },
  open: async (cluster, knownMachines, operation) => new OwnMachineDriver(cluster, knownMachines, operation),
  // The machines that it was made with may all have been replaced by others.
  isLost: async () => false,
  async removeHosts(identity, knownMachines, timeoutSeconds, operation): Promise<void> {
    const found = await resetAll(identity, knownMachines, timeoutSeconds, operation);
    for (const machine of knownMachines.others.filter(({ name }) => !found.includes(name))) {
      const advice = `If that is a node at another address, run \`sudo ${program("leave")}\` on it.`;
      operation.warn(`${keyOf(machine)} is no longer ${machine.name}. ${advice}`);
    }
  },
  async removeEverything(identity, operation): Promise<void> {
    const { first = [], hostKeys } = identity.machines ?? {};
    await resetAll(
      identity,
      { desired: [], others: first, hostKeys: { ...hostKeys } },
      DEFAULT_TIMEOUT_SECONDS,
      operation,
    );
  },
};
