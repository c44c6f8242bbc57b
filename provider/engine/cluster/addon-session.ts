import { type Session, withSession } from "../addons/live/session.js";
import type { Operation } from "../base/operation.js";
import { readContext } from "../kubernetes/kubeconfig.js";
import type { ClusterSpec } from "../spec/cluster.js";
import { type Cluster, hasPodNetwork } from "./cluster.js";
import { kubeconfigOf } from "./lifecycle.js";

/** For the addons in the cluster's own `addons`. */
export function withAddonSession<T>(
  cluster: Cluster,
  { networking }: ClusterSpec,
  operation: Operation,
  task: (session: Session) => Promise<T>,
): Promise<T> {
  const { identity, timeoutSeconds } = cluster;
  // Pods cannot work before the network that a later `Addon` brings.
  const skipAwait = !hasPodNetwork(cluster) || networking.kubeProxyMode === "none";
  const context = readContext(kubeconfigOf(identity), undefined, operation.projectDirectory);
  return withSession(context, { timeoutSeconds, skipAwait }, operation, task);
}
