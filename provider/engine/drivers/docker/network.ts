import type Docker from "dockerode";
import { addressAt, familyOf } from "../../base/subnets.js";
import { addressIn, FIRST_FREE_SLOT, type Identity, type PublicIdentity } from "../../spec/identity.js";
import type { Engine } from "./engine.js";
import { clusterLabels, LABELS } from "./owned.js";

export const networkName = ({ name }: Pick<Identity, "name">): string => `localcluster-${name}`;

export const hasIpv6 = ({ nodeSubnet }: PublicIdentity): boolean =>
  nodeSubnet.some((each) => familyOf(each) === "ipv6");

/** Nodes on a VPN lose large packets unless they follow the MTU that the user gave the engine. */
async function defaultMtu(engine: Engine): Promise<Record<string, string>> {
  const key = "com.docker.network.driver.mtu";
  const [bridge] = (await engine.api.listNetworks()).filter(({ Name }) => Name === "bridge");
  return bridge?.Options?.[key] ? { [key]: bridge.Options[key] } : {};
}

const PUBLIC_KEYS: readonly (keyof PublicIdentity)[] = [
  ...(["clusterId", "name", "nodeSubnet", "podSubnet", "serviceSubnet", "listenAddress", "port"] as const),
  ...(["dnsDomain", "ipFamily", "cni", "externalEtcd", "gateway"] as const),
];

/** The clusters that these networks belong to. */
export const clustersOn = (networks: readonly Docker.NetworkInspectInfo[]): PublicIdentity[] =>
  networks.flatMap(({ Labels }) =>
    Labels?.[LABELS.identity] ? (JSON.parse(Labels[LABELS.identity] ?? "") as PublicIdentity) : [],
  );

/** The network's labels hold the cluster's port and subnets against other clusters, even while it is stopped. */
export async function createNetwork(engine: Engine, identity: PublicIdentity, owner = ""): Promise<void> {
  const ranges = identity.nodeSubnet.map((Subnet) => ({
    Subnet,
    Gateway: addressAt(Subnet, 1),
    // Sidecars, and containers that the user attaches, get addresses above the fixed ones.
    ...(familyOf(Subnet) === "ipv4" && { IPRange: `${addressAt(Subnet, FIRST_FREE_SLOT)}/27` }),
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
      [LABELS.identity]: JSON.stringify(identity, [...PUBLIC_KEYS]),
    },
  });
}

/** Puts a container on the cluster's network, at the fixed addresses of `slot`. */
export function attachment(identity: Identity, slot: number): Docker.ContainerCreateOptions["NetworkingConfig"] {
  const [IPv4Address, IPv6Address] = identity.nodeSubnet.map((subnet) => addressIn(subnet, slot));
  return { EndpointsConfig: { [networkName(identity)]: { IPAMConfig: { IPv4Address, IPv6Address } } } };
}
