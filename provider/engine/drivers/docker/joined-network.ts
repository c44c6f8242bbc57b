// A network of the user's, which nodes join beside the cluster's own. It is never changed or removed.
import type Docker from "dockerode";
import { InputError } from "../../base/errors.js";
import { overlap } from "../../base/subnets.js";
import type { Identity } from "../../spec/identity.js";
import type { Engine } from "./engine.js";
import { networkName } from "./network.js";

/** It leads to every node. It also tells the network that we joined from one that the user has connected a node to. */
const aliasOf = ({ name }: Identity): string => `${name}-nodes`;

export const joinedNetworkOf = (container: Docker.ContainerInspectInfo, identity: Identity): string | undefined =>
  Object.entries(container.NetworkSettings.Networks ?? {}).find(
    ([name, { Aliases }]) => name !== networkName(identity) && Aliases?.includes(aliasOf(identity)),
  )?.[0];

function problemWith(network: Docker.NetworkInspectInfo | undefined, identity: Identity): string | undefined {
  if (!network) return "does not exist. Create it first, or take its name from `docker network ls`.";
  if (network.Name === networkName(identity)) return "is the cluster's own. Remove this property.";
  const ours = [...identity.podSubnet, ...identity.serviceSubnet];
  const clash = network.IPAM?.Config?.find(({ Subnet }) => Subnet && ours.some((each) => overlap(each, Subnet)));
  return clash && `has the subnet ${clash.Subnet}, which the cluster's pods or Services use. Give it another.`;
}

const connect = ({ api }: Engine, network: string, Container: string, identity: Identity): Promise<unknown> =>
  // From Docker 28, the priority keeps the default route on the cluster's own network.
  api
    .getNetwork(network)
    .connect({ Container, EndpointConfig: { Aliases: [aliasOf(identity)], GwPriority: -1 } as object });

const disconnect = ({ api }: Engine, network: string, Container: string): Promise<unknown> =>
  api.getNetwork(network).disconnect({ Container, Force: true });

/** Makes `desired` the one network that the node has joined. */
export async function joinNetwork(engine: Engine, identity: Identity, node: string, desired?: string): Promise<void> {
  const found = (await engine.api.listNetworks()).find(({ Name }) => Name === desired);
  const problem = desired && problemWith(found, identity);
  if (problem) throw new InputError([`networking.network: "${desired}" ${problem}`]);
  const container = await engine.api.getContainer(node).inspect();
  const joined = joinedNetworkOf(container, identity);
  if (joined === desired) return;
  // An attachment by hand is made again, to gain the alias.
  for (const name of [joined, desired])
    if (name && name in container.NetworkSettings.Networks) await disconnect(engine, name, node);
  if (desired) await connect(engine, desired, node, identity);
}

/** `docker compose down` removes the network of a stopped node, which then cannot start, even if it has been created again. */
export async function rejoinNetwork(engine: Engine, identity: Identity, node: string): Promise<void> {
  const [container, networks] = await Promise.all([engine.api.getContainer(node).inspect(), engine.api.listNetworks()]);
  const joined = joinedNetworkOf(container, identity);
  const found = networks.find(({ Name }) => Name === joined);
  if (!joined || found?.Id === container.NetworkSettings.Networks[joined]?.NetworkID) return;
  await disconnect(engine, joined, node);
  if (!problemWith(found, identity)) await connect(engine, joined, node, identity);
}
