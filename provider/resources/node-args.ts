import type { Input } from "@pulumi/pulumi";

export type Dictionary<T> = Input<Record<string, Input<T>>>;
export type List<T> = Input<readonly Input<T>[]>;

export interface TaintArgs {
  key: Input<string>;
  value?: Input<string>;
  effect: Input<"NoSchedule" | "PreferNoSchedule" | "NoExecute">;
}

export interface MountArgs {
  /** Relative to the Pulumi project. For a remote engine, an absolute path on its machine. */
  hostPath: Input<string>;
  nodePath: Input<string>;
  readOnly?: Input<boolean | string>;
  /** Default: `None`. */
  propagation?: Input<"None" | "HostToContainer" | "Bidirectional">;
}

/** What is left out comes from `~/.ssh/config`, the agent and the usual keys. Credentials are kept as secrets. */
export interface SshLoginArgs {
  port?: Input<number | string>;
  /** Root, or a user who may use sudo. */
  user?: Input<string>;
  /** The key's text, or its path. */
  privateKey?: Input<string>;
  privateKeyPassword?: Input<string>;
  /** For the login, and for sudo. */
  password?: Input<string>;
  /** Default: `SSH_AUTH_SOCK`. */
  agentSocketPath?: Input<string>;
  /** A jump host. */
  proxy?: Input<string | SshArgs>;
}

export interface SshArgs extends SshLoginArgs {
  /** A name, an address, or an alias in `~/.ssh/config`. */
  host: Input<string>;
  /** A public key or its SHA256 fingerprint. Default: the one in `known_hosts`, or else the first that is seen. */
  hostKey?: Input<string>;
}

export interface FirewallArgs {
  /** More subnets or addresses that may reach the API, NodePorts, LoadBalancers and host ports, such as `"203.0.113.0/24"`. */
  allowFrom?: List<string>;
}

export interface DiskArgs {
  /** It is formatted only when blank. */
  device: Input<string>;
  /** An empty folder, such as `/mnt/data` or `/var/lib/etcd`. */
  nodePath: Input<string>;
}

/** Each of these changes in place. */
export interface NodeSettingsArgs {
  /** Labels of the Node, role labels included. Those that others set are left alone. */
  labels?: Dictionary<string>;
  /** `"key=value:NoSchedule"` or `{ key, value, effect }`. Those that others set are left alone. */
  taints?: List<string | TaintArgs>;
  /** A CPU limit such as `2` or `"500m"`, which also sets what is allocatable to pods. */
  cpus?: Input<number | string>;
  /** A memory limit such as `"4Gi"`, which also sets what is allocatable to pods. */
  memory?: Input<string>;
  /** Folders and files for the node, such as `"./src:/src:ro"`. A change restarts the node, and keeps its data. */
  mounts?: List<string | MountArgs>;
  /** KubeletConfiguration fields. A change restarts the kubelet, but not the pods. */
  kubelet?: Dictionary<unknown>;
  /** Kernel settings, such as `net.core.somaxconn`. In a container, namespaced ones only. */
  sysctls?: Dictionary<string | number>;
  /** Pod objects to run as static pods. */
  staticPods?: List<object>;
  /** NVIDIA GPUs: `"all"`, or their indexes or UUIDs. A change restarts a container node. */
  gpus?: Input<"all" | boolean | readonly Input<string | number>[]>;
  /** Disks of a machine to mount. */
  disks?: List<DiskArgs>;
  /** Opens the cluster's ports on a machine to its other nodes and to you, and blocks other sources. Default: true. */
  firewall?: Input<boolean | string | FirewallArgs>;
}

export interface NodeDefaultsArgs extends NodeSettingsArgs {
  /** The login that nodes with `ssh` share. */
  ssh?: Input<SshLoginArgs>;
}

export interface NodeArgs extends NodeSettingsArgs {
  /** The node is called `<cluster>-<name>`. In a list, one with no name is known by its machine, or else its position. */
  name?: Input<string>;
  /** The node's machine: `"user@host:port"`, or the fields. Another machine replaces the node; new credentials do not. */
  ssh?: Input<string | SshArgs>;
  /** The machine's address in the cluster. Default: `ssh.host` if it has that, or else that of its default route. */
  address?: Input<string>;
}
