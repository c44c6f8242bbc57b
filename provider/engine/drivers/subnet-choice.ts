import { PermanentError } from "../base/errors.js";
import { type Family, familyOf, overlap, subnetsFrom } from "../base/subnets.js";
import { familiesOf, type NetworkingSpec, SUBNET_KEYS } from "../spec/networking.js";

type SubnetKey = (typeof SUBNET_KEYS)[number];

export interface SubnetsInUse {
  readonly networks?: readonly { readonly name: string; readonly subnet: string }[];
  /** Those of the user's machine. */
  readonly routes: readonly string[];
  /** The pod and Service subnets of other clusters. */
  readonly otherClusters?: readonly string[];
}

/** Runs of subnets, as the first and a count. The later runs are for machines whose VPN takes all of 10.0.0.0/8. */
const POOLS: Record<SubnetKey, Record<Family, [string, number][]>> = {
  nodeSubnet: {
    ipv4: [
      ["10.213.0.0/24", 256],
      ["172.29.0.0/24", 256],
      ["192.168.224.0/24", 31],
    ],
    ipv6: [["fd6c:6f63:1::/64", 256]],
  },
  podSubnet: {
    ipv4: [
      ["10.244.0.0/16", 11],
      ["10.214.0.0/16", 30],
      ["172.24.0.0/16", 4],
      ["198.18.0.0/16", 1],
    ],
    ipv6: [["fd6c:6f63:2::/56", 256]],
  },
  serviceSubnet: {
    ipv4: [
      ["10.96.0.0/16", 41],
      ["172.28.0.0/20", 16],
      ["198.19.0.0/20", 16],
    ],
    ipv6: [["fd6c:6f63:3::/112", 256]],
  },
};

const isClearOf = (taken: readonly string[]) => (subnet: string) => !taken.some((other) => overlap(subnet, other));

/** The user's subnets, and free ones for those left out. */
export function chooseSubnets(networking: NetworkingSpec, inUse: SubnetsInUse): Record<SubnetKey, string[]> {
  const { networks = [], routes, otherClusters = [] } = inUse;
  for (const subnet of networking.nodeSubnet ?? []) {
    const clash = networks.find((network) => overlap(network.subnet, subnet));
    if (clash) {
      throw new PermanentError(
        `networking.nodeSubnet: ${subnet} overlaps the engine's network "${clash.name}". Choose another, or leave it out.`,
      );
    }
  }
  const chosenByUser = SUBNET_KEYS.flatMap((key) => networking[key] ?? []);
  const taken = [...networks.map(({ subnet }) => subnet), ...routes, ...chosenByUser];
  const choose = (key: SubnetKey, family: Family): string => {
    const given = networking[key]?.find((subnet) => familyOf(subnet) === family);
    if (given) return given;
    const free = POOLS[key][family].flatMap((run) => subnetsFrom(...run)).filter(isClearOf(taken));
    // Pod and Service subnets never leave their cluster, so as a last resort two clusters can share one.
    const chosen = free.find(isClearOf(otherClusters)) ?? free[0];
    if (!chosen)
      throw new PermanentError(`networking.${key}: every default subnet is in use on this machine. Set a free one.`);
    return chosen;
  };
  const families = familiesOf(networking.ipFamily);
  return {
    nodeSubnet: [...new Set<Family>(["ipv4", ...families])].map((family) => choose("nodeSubnet", family)),
    podSubnet: families.map((family) => choose("podSubnet", family)),
    serviceSubnet: families.map((family) => choose("serviceSubnet", family)),
  };
}
