// What the engine and the agent agree on.

export interface Credentials {
  readonly server: string;
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

/** The file that the engine writes on each node. */
export interface AgentConfig extends Credentials {
  readonly nodeName: string;
  /** False when an addon provides the pod network. */
  readonly podNetwork: boolean;
  readonly podSubnets: readonly string[];
  readonly serviceSubnets: readonly string[];
  /** Set when the settings may call for a tunnel. */
  readonly awaitsSettings?: boolean;
  /** The local address on which to relay DNS to the node's own resolver. */
  readonly resolverAddress: string;
}

export const VXLAN_PORT = 8472;

export const AGENT_GROUP = "localcluster:agents";
export const PORTS_GROUP = "localcluster:ports";

/** The ConfigMap in kube-system whose `settings` key holds the cluster-wide settings as JSON. */
export const SETTINGS_NAME = "localcluster";

export interface AgentSettings {
  readonly nonMasqueradeCidrs: readonly string[];
  /** Absent when all nodes share a link of ours. */
  readonly vxlan?: "auto" | "always";
  readonly storage?: boolean;
  /** The pool for LoadBalancer Services. Absent when the addon is off. */
  readonly loadBalancerAddresses?: readonly string[];
}

export const PROVISIONER = "pulumi-localcluster/local";
/** Annotations of a PersistentVolume. */
export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
/** A shared volume has none. */
export const HELD_BY = "pulumi-localcluster/node";
export const VOLUMES = "/var/lib/localcluster/volumes";
/** The folder in `VOLUMES` where all nodes see the same files, if it is a mount. */
export const SHARED = "shared";
export const SHARED_VOLUMES = `${VOLUMES}/${SHARED}`;
export const PERSISTENT_VOLUMES = "/api/v1/persistentvolumes";

/** Without a node, it is to all of them: a local volume must have one. */
export function affinityTo(node?: string): object {
  const matchExpressions = [
    { key: `kubernetes.io/${node ? "hostname" : "os"}`, operator: "In", values: [node ?? "linux"] },
  ];
  return { required: { nodeSelectorTerms: [{ matchExpressions }] } };
}

/** The field manager of the addresses in Services' statuses. */
export const LOAD_BALANCER = "localcluster-load-balancer";

export interface Forward {
  /** The port that the proxy itself listens on. */
  readonly listen: number;
  readonly port: number;
  readonly protocol: "tcp" | "udp";
  /** `namespace/name`. */
  readonly service?: string;
  readonly node?: string;
}

/** The file that the engine gives the proxy of the published ports. */
export interface ProxyConfig extends Credentials {
  readonly forwards: readonly Forward[];
  /** Made once the proxy listens, and knows the cluster. */
  readonly readyFile: string;
}

export interface StaticPod {
  readonly name: string;
  /** Empty for one that is to go. */
  readonly manifest: string;
  /** Without this release's defaults. A pod that runs like that is not restarted just to gain them. */
  readonly withoutDefaults?: string;
  /** The URL that answers while it is healthy. */
  readonly health?: string;
  /** Even if its manifest stays the same. */
  readonly restart?: boolean;
}

/** What the engine asks of `roll`. */
export interface Roll {
  /** A machine's own host name is not its Node's. */
  readonly node: string;
  readonly pods: readonly StaticPod[];
  readonly timeoutSeconds: number;
  /** The API's clients have no other server to go to. */
  readonly isAlone: boolean;
  /** The version to which the kubelet is switched, while all the pods are down. */
  readonly kubelet?: string;
}

/** What a node is asked for: a URL's answer, or a DNS server's. */
export type HealthCheck = { readonly problem: string } & (
  | { readonly url: string; readonly containing?: string }
  | { readonly dnsServer: string; readonly name: string }
);
