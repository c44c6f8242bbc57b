import type Docker from "dockerode";
import { addressIn, type Identity } from "../../identity.js";
import { addressAt, familyOf } from "../../subnets.js";
import type { Engine } from "./engine.js";
import { clusterLabels, LABELS } from "./owned.js";

export type NetworkIdentity = Pick<
  Identity,
  "clusterId" | "name" | "nodeSubnet" | "podSubnet" | "serviceSubnet" | "port"
>;

export const networkName = ({ name }: Pick<Identity, "name">): string => `localcluster-${name}`;

export const hasIpv6 = ({ nodeSubnet }: NetworkIdentity): boolean =>
  nodeSubnet.some((each) => familyOf(each) === "ipv6");

/** Nodes on a VPN lose large packets unless they follow the MTU that the user gave the engine. */
async function defaultMtu(engine: Engine): Promise<Record<string, string>> {
  const key = "com.docker.network.driver.mtu";
  const [bridge] = (await engine.api.listNetworks()).filter(({ Name }) => Name === "bridge");
  return bridge?.Options?.[key] ? { [key]: bridge.Options[key] } : {};
}

/** The network's labels hold the cluster's port and subnets against other clusters, even while it is stopped. */
export async function createNetwork(engine: Engine, identity: NetworkIdentity, owner = ""): Promise<void> {
  const ranges = identity.nodeSubnet.map((Subnet) => ({
    Subnet,
    Gateway: addressAt(Subnet, 1),
    // Containers that the user attaches get addresses above the nodes' fixed ones.
    ...(familyOf(Subnet) === "ipv4" && { IPRange: `${addressAt(Subnet, 128)}/25` }),
  }));
  await engine.api.createNetwork({
    Name: networkName(identity),
    CheckDuplicate: true,
    Driver: "bridge",
    EnableIPv6: hasIpv6(identity),
    IPAM: { Driver: "default", Config: ranges },
    Options: await defaultMtu(engine),
    Labels: {
      ...clusterLabels(identity),
      [LABELS.owner]: owner,
      [LABELS.port]: `${identity.port}`,
      [LABELS.subnets]: [...identity.podSubnet, ...identity.serviceSubnet].join(","),
    },
  });
}

/** Puts a container on the cluster's network, at the fixed addresses of `slot`. */
export function attachment(identity: Identity, slot: number): Docker.ContainerCreateOptions["NetworkingConfig"] {
  const [IPv4Address, IPv6Address] = identity.nodeSubnet.map((subnet) => addressIn(subnet, slot));
  return { EndpointsConfig: { [networkName(identity)]: { IPAMConfig: { IPv4Address, IPv6Address } } } };
}
