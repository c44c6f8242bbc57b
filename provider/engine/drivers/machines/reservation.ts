import { randomBytes } from "node:crypto";
import type { Operation } from "../../base/operation.js";
import { hostOf, prefixOf } from "../../base/subnets.js";
import { type Address, API_PORT } from "../../spec/identity.js";
import type { HostKeyPins } from "../../spec/machine.js";
import type { Reservation, ReservationRequest } from "../factory.js";
import { localSubnets } from "../local-network.js";
import { chooseSubnets } from "../subnet-choice.js";
import { type CheckedMachine, connectTo, runPreflightChecks } from "./preflight.js";

function sharedAddress({ virtualIp, endpoint }: { virtualIp?: string; endpoint?: string }): Address | undefined {
  if (virtualIp) return { host: virtualIp, port: API_PORT };
  return endpoint
    ? { host: hostOf(new URL(`https://${endpoint}`)), port: Number(endpoint.replace(/.*:/, "")) }
    : undefined;
}

export async function reserve({ spec, machines }: ReservationRequest, operation: Operation): Promise<Reservation> {
  const { networking, apiServer } = spec;
  const { virtualIp, endpoint, listenAddress } = apiServer;
  const hostKeys: HostKeyPins = {};
  operation.status("checking the machines");
  const candidates = machines.map((machine) => ({ machine, host: connectTo(machine, hostKeys, operation) }));
  const checked = await runPreflightChecks(candidates, { ...networking, virtualIp }, operation);
  const theirs = checked.flatMap(({ facts }) => facts.route ?? []).filter((route) => prefixOf(route) >= 7);
  const { podSubnet, serviceSubnet } = chooseSubnets(networking, { routes: [...localSubnets(), ...theirs] });
  const first = checked.find(({ machine }) => machine.role === "control-plane") as CheckedMachine;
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
}
