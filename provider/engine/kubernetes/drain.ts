import { messageOf } from "../base/errors.js";
import { type WaitOptions, waitFor } from "../base/waiting.js";
import { hasStatus, type KubernetesClient, type ObjectMeta } from "./client.js";

interface Pod {
  readonly metadata: ObjectMeta;
  readonly spec?: { readonly volumes?: readonly object[] };
  readonly status?: { readonly phase?: string };
}

/** Static pods and those of DaemonSets belong to their node, and go with it. */
const mustMove = ({ metadata, status }: Pod): boolean =>
  !metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node") &&
  !["Succeeded", "Failed"].includes(status?.phase ?? "");

/** Says why the pod is still there. */
async function evict(api: KubernetesClient, { metadata }: Pod, signal: AbortSignal): Promise<string> {
  const { name, namespace } = metadata;
  const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
  try {
    if (!metadata.deletionTimestamp) {
      await api.send("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, { signal, body });
    }
  } catch (error) {
    const advice = hasStatus(error, 429)
      ? " Make room for the pod on another node, or relax its PodDisruptionBudget."
      : "";
    if (!hasStatus(error, 404)) return `pod ${namespace}/${name}: ${messageOf(error)}${advice}`;
  }
  return `pod ${namespace}/${name} is terminating`;
}

/** No controller would recreate it on another node, or its data is on this node. */
const isTied = ({ metadata, spec }: Pod): boolean =>
  !metadata.ownerReferences?.length || (spec?.volumes?.some((volume) => "persistentVolumeClaim" in volume) ?? false);

/**
 * Evicts a cordoned node's pods, within their disruption budgets, and waits until they are gone.
 * A node that is drained only for a while keeps the pods that are tied to it.
 */
export function drain(
  api: KubernetesClient,
  node: string,
  waitOptions: WaitOptions,
  closes: "for good" | "for a while" = "for good",
): Promise<void> {
  // A pod that names this node comes back each time, cordon or not.
  let first: Set<string | undefined> | undefined;
  return waitFor(`${node} to drain`, waitOptions, async (signal) => {
    const pods = await api.list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${node}`, signal);
    first ??= new Set(pods.map(({ metadata }) => metadata.uid));
    const leaving = pods.filter(
      (pod) => first?.has(pod.metadata.uid) && mustMove(pod) && (closes === "for good" || !isTied(pod)),
    );
    const reasons = await Promise.all(leaving.map((pod) => evict(api, pod, signal)));
    return reasons.length > 0 ? reasons.slice(0, 5).join("\n") : undefined;
  });
}
