// This program may itself run in a container of the engine, as a CI job or a dev container does.
import { randomUUID } from "node:crypto";
import { lookup } from "node:dns/promises";
import { isIPv4 } from "node:net";
import { networkInterfaces } from "node:os";
import type Docker from "dockerode";
import { PermanentError } from "../../base/errors.js";
import type { Engine } from "./engine.js";

/** On a desktop engine it leads to the desktop's loopback, where ports are published. */
const DESKTOP_NAME = "host.docker.internal";

const addressOf = async (name: string): Promise<string | undefined> =>
  (await lookup(name, 4).catch(() => undefined))?.address;

/** Elsewhere the name may resolve too: by a wildcard record, or because a user has pointed it at the machine. */
async function isOnDesktop(gateways: readonly string[]): Promise<boolean> {
  const address = await addressOf(DESKTOP_NAME);
  if (!address || address.startsWith("127.") || gateways.includes(address)) return false;
  return address !== (await addressOf(DESKTOP_NAME.replace("host", randomUUID())));
}

/** Nothing when this program is on the network of the engine's machine, or of another. */
export function ownAttachment(containers: readonly Docker.ContainerInfo[]): Docker.NetworkInfo | undefined {
  const own = Object.values(networkInterfaces()).flatMap((addresses = []) => addresses);
  return containers
    .flatMap(({ NetworkSettings }) => Object.values(NetworkSettings?.Networks ?? {}))
    .find(({ MacAddress, IPAddress }) => own.some(({ mac, address }) => mac === MacAddress && address === IPAddress));
}

/** Where this program reaches a port that is published on `listenAddress`, when that is not the address itself. */
export async function gatewayFor(
  engine: Engine,
  listenAddress: string,
  networks: readonly Docker.NetworkInspectInfo[],
): Promise<string | undefined> {
  const attachment =
    ["127.0.0.1", "0.0.0.0"].includes(listenAddress) && ownAttachment(await engine.api.listContainers());
  if (!attachment) return undefined;
  if (engine.record.isRootless) {
    throw new PermanentError(
      `apiServer.listenAddress: this program runs in a container of a rootless engine, from where ${listenAddress} cannot be reached. Set it to the IP address of the engine's machine.`,
    );
  }
  const gatewaysOf = ({ IPAM }: Docker.NetworkInspectInfo): string[] =>
    IPAM?.Config?.flatMap(({ Gateway }) => Gateway ?? []) ?? [];
  // Docker's default bridge outlives a job's own network. Podman's is there only while it is in use.
  const bridge = engine.kind === "docker" && networks.find(({ Name }) => Name === "bridge");
  const gateway = (bridge && gatewaysOf(bridge).find(isIPv4)) || attachment.Gateway;
  return (await isOnDesktop([gateway, ...networks.flatMap(gatewaysOf)])) ? DESKTOP_NAME : gateway || undefined;
}
