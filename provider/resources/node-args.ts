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
  readOnly?: Input<boolean>;
  /** Default: `None`. */
  propagation?: Input<"None" | "HostToContainer" | "Bidirectional">;
}

/** Each of these changes in place. */
export interface NodeSettingsArgs {
  /** Labels of the Node, role labels included. Those that others set are left alone. */
  labels?: Dictionary<string>;
  /** `"key=value:NoSchedule"` or `{ key, value, effect }`. Those that others set are left alone. */
  taints?: List<string | TaintArgs>;
  /** A CPU limit such as `2` or `"500m"`, which the scheduler sees. */
  cpus?: Input<number | string>;
  /** A memory limit such as `"4Gi"`, which the scheduler sees. */
  memory?: Input<string>;
  /** Folders and files for the node, such as `"./src:/src:ro"`. A change restarts the node, and keeps its data. */
  mounts?: List<string | MountArgs>;
  /** KubeletConfiguration fields. A change restarts the kubelet, and no pod. */
  kubelet?: Dictionary<unknown>;
  /** Namespaced kernel settings of the node, such as `net.core.somaxconn`. */
  sysctls?: Dictionary<string | number>;
  /** Pod objects for the kubelet to run itself. */
  staticPods?: List<object>;
}

export interface NodeArgs extends NodeSettingsArgs {
  /** The node is called `<cluster>-<name>`. In a list, one with no name is known by its position. */
  name?: Input<string>;
}
