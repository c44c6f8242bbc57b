import { randomInt } from "node:crypto";
import { PermanentError } from "../base/errors.js";
import { type ClusterSpec, type HostPortRequest, hostPortRequests } from "../spec/cluster.js";
import { describeBinding } from "../spec/ports.js";

// Below the NodePort range, and the ranges from which systems give out ports for outgoing connections.
const PORTS = [20_000, 30_000] as const;
const PORT_TRIES = 50;

export const inUse = (claim: HostPortRequest, holder: string | undefined): string =>
  `${claim.property}: ${describeBinding(claim)} is in use by ${holder}. Stop that, or choose another port.`;

/** Names what has a port, if anything does. */
export type PortHolders = (claim: HostPortRequest) => Promise<string | undefined>;

/** The user's port, or else a free one. */
export async function chooseApiPort(spec: ClusterSpec, holderOf: PortHolders): Promise<number> {
  const { listenAddress, port: desired } = spec.apiServer;
  const published = new Set(hostPortRequests(spec).map(({ hostPort }) => hostPort));
  const random = Array.from({ length: PORT_TRIES }, () => randomInt(...PORTS)).filter((port) => !published.has(port));
  let problem = "";
  for (const hostPort of desired ? [desired] : random) {
    const claim = { listenAddress, hostPort, protocol: "tcp", property: "apiServer.port" } as const;
    const holder = await holderOf(claim);
    if (!holder) return hostPort;
    problem = inUse(claim, holder);
  }
  throw new PermanentError(problem);
}
