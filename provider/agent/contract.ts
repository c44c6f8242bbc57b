// What the engine and the agent agree on.

/** The file that the engine writes on each node. */
export interface AgentConfig {
  readonly nodeName: string;
  readonly server: string;
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
  /** False when an addon provides the pod network. */
  readonly podNetwork: boolean;
  /** The cluster's own subnets, towards which a pod keeps its address. */
  readonly clusterSubnets: readonly string[];
  /** The local address on which to relay DNS to the node's own resolver. */
  readonly resolverAddress: string;
}

export const AGENT_GROUP = "localcluster:agents";

/** The ConfigMap in kube-system whose `settings` key holds the cluster-wide settings as JSON. */
export const SETTINGS_NAME = "localcluster";

export interface AgentSettings {
  readonly nonMasqueradeCidrs: readonly string[];
}
