// The objects that run a program of the catalog.

import type {
  V1Container,
  V1ContainerPort,
  V1EnvVar,
  V1HTTPGetAction,
  V1PodSpec,
  V1SecurityContext,
  V1ServicePort,
  V1Volume,
  V1VolumeMount,
} from "@kubernetes/client-node";
import type { ObjectMeta } from "../../kubernetes/client.js";
import type { Manifest } from "../manifest.js";

/** A program in the cluster. Its account, its workload and its Service all bear its name. */
export interface App {
  readonly name: string;
  readonly namespace: string;
}

export const labelsOf = ({ name }: App): Record<string, string> => ({ "app.kubernetes.io/name": name });

export const metadataOf = (app: App, name = app.name): ObjectMeta => ({
  name,
  namespace: app.namespace,
  labels: labelsOf(app),
});

export const clusterMetadataOf = (app: App, name = app.name): ObjectMeta => ({ name, labels: labelsOf(app) });

/** It names the Pod Security Standard that its pods meet, so they start whatever the cluster's default is. */
export function namespace(app: App, standard: "restricted" | "privileged"): Manifest {
  const labels = { ...labelsOf(app), "pod-security.kubernetes.io/enforce": standard };
  return { apiVersion: "v1", kind: "Namespace", metadata: { name: app.namespace, labels } };
}

export const NODE_NAME: V1EnvVar = { name: "NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } };

type NamedPort = V1ContainerPort & { name: string };

export const port = (name: string, containerPort: number): NamedPort => ({ name, containerPort, protocol: "TCP" });

/** Meets the `restricted` Pod Security Standard. */
export function unprivileged(runAsUser: number, runAsGroup: number = runAsUser): V1SecurityContext {
  return {
    runAsNonRoot: true,
    runAsUser,
    runAsGroup,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
}

/** Quick to see a pod become ready, since `up` waits for that, and slow to give up on one, since laptops stall. */
export function probes(ready: V1HTTPGetAction, alive = ready): Pick<V1Container, "readinessProbe" | "livenessProbe"> {
  return {
    readinessProbe: { httpGet: ready, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 5 },
    livenessProbe: { httpGet: alive, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 12 },
  };
}

/** A volume, and where the container sees it. */
export type Mount = V1VolumeMount & { readonly source: Omit<V1Volume, "name"> };

/** It has one container, which bears the app's name. */
interface Pod extends Omit<V1PodSpec, "containers" | "volumes"> {
  readonly container: Omit<V1Container, "name" | "volumeMounts">;
  readonly mounts?: readonly Mount[];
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
export function deployment(app: App, pod: Pod): Manifest {
  const toleration = { key: "node-role.kubernetes.io/control-plane", operator: "Exists", effect: "NoSchedule" };
  const spec = podsOf(app, pod, toleration);
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: metadataOf(app), spec };
}

/** It runs on every node, whatever the taints. */
export function daemonSet(app: App, pod: Pod): Manifest {
  const spec = podsOf(app, pod, { operator: "Exists" });
  return { apiVersion: "apps/v1", kind: "DaemonSet", metadata: metadataOf(app), spec };
}

/** Each port leads to the container's port of the same name. */
export function service(app: App, ports: readonly V1ServicePort[], type = "ClusterIP"): Manifest {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: metadataOf(app),
    spec: {
      type,
      selector: labelsOf(app),
      ports: ports.map((port) => ({ ...port, protocol: "TCP", targetPort: port.name })),
    },
  };
}
