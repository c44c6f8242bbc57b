import type { Container } from "./container.js";
import { type App, type KubernetesObject, labelsOf, metadataOf } from "./object.js";

type Source =
  | { readonly emptyDir: Record<string, never> }
  | { readonly hostPath: { readonly path: string; readonly type: "DirectoryOrCreate" | "CharDevice" } };

/** A volume, and where the container sees it. */
export interface Mount {
  readonly name: string;
  readonly source: Source;
  readonly mountPath: string;
  readonly readOnly?: boolean;
  readonly mountPropagation?: "HostToContainer";
}

export interface Pod {
  readonly container: Container;
  readonly mounts?: readonly Mount[];
  readonly hostNetwork?: boolean;
  readonly securityContext?: { readonly sysctls: readonly { readonly name: string; readonly value: string }[] };
  readonly runtimeClassName?: string;
  readonly automountServiceAccountToken?: boolean;
  readonly priorityClassName?: "system-cluster-critical" | "system-node-critical";
}

export const scratch = (name: string, mountPath: string): Mount => ({ name, mountPath, source: { emptyDir: {} } });

/** A folder of the node, at the same path. */
export function nodeFolder(name: string, path: string): Mount {
  return { name, mountPath: path, source: { hostPath: { path, type: "DirectoryOrCreate" } } };
}

function podsOf(app: App, { container, mounts, ...settings }: Pod, toleration: object): object {
  const volumeMounts = mounts?.map(({ source: _, ...mount }) => mount);
  const volumes = mounts?.map(({ name, source }) => ({ name, ...source }));
  return {
    selector: { matchLabels: labelsOf(app) },
    template: {
      metadata: { labels: labelsOf(app) },
      spec: {
        ...settings,
        serviceAccountName: app.name,
        nodeSelector: { "kubernetes.io/os": "linux" },
        tolerations: [toleration],
        containers: [{ name: app.name, ...container, ...(volumeMounts && { volumeMounts }) }],
        ...(volumes && { volumes }),
      },
    },
  };
}

/** It may run on a control plane: a cluster's addons are awaited before a `ClusterNode` adds any worker. */
export function deployment(app: App, pod: Pod): KubernetesObject {
  const toleration = { key: "node-role.kubernetes.io/control-plane", operator: "Exists", effect: "NoSchedule" };
  const spec = podsOf(app, pod, toleration);
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: metadataOf(app), spec };
}

/** It runs on every node, whatever the taints. */
export function daemonSet(app: App, pod: Pod): KubernetesObject {
  const spec = podsOf(app, pod, { operator: "Exists" });
  return { apiVersion: "apps/v1", kind: "DaemonSet", metadata: metadataOf(app), spec };
}
