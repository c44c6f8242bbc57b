// As much of Kubernetes' objects as the agent reads.

export interface Named {
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
}

export interface NodeObject extends Named {
  spec: { podCIDRs?: string[] };
  status?: { addresses?: { type: string; address: string }[]; conditions?: { type: string; status: string }[] };
}

export interface Service extends Named {
  spec: {
    type: string;
    ports?: { port: number; protocol: string; nodePort?: number }[];
    ipFamilies?: string[];
    loadBalancerClass?: string;
    loadBalancerIP?: string;
    externalTrafficPolicy?: string;
  };
  status?: { loadBalancer?: { ingress?: { ip?: string }[] } };
}

export const isIpv6 = (address: string): boolean => address.includes(":");

export const fullName = ({ metadata }: Named): string => `${metadata.namespace}/${metadata.name}`;

export const addressesOf = (node: NodeObject): string[] =>
  (node.status?.addresses ?? []).filter(({ type }) => type === "InternalIP").map(({ address }) => address);

export const balancedAddressesOf = (service: Service): string[] =>
  service.status?.loadBalancer?.ingress?.flatMap(({ ip }) => ip ?? []) ?? [];

/** In an order that every node agrees on. */
export function oldestFirst<T extends Named>(objects: readonly T[]): T[] {
  const key = (object: T): string => `${object.metadata.creationTimestamp} ${fullName(object)}`;
  return [...objects].sort((a, b) => (key(a) < key(b) ? -1 : 1));
}

/** The first of them does the work that only one node may do. */
export const readyNodes = (nodes: readonly NodeObject[]): NodeObject[] =>
  oldestFirst(nodes).filter((node) =>
    node.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True"),
  );
