export type Labels = Readonly<Record<string, string>>;

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
}

export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
  readonly [field: string]: unknown;
}

/** A program in the cluster. Its account, its workload and its Service all bear its name. */
export interface App {
  readonly name: string;
  readonly namespace: string;
}

export const labelsOf = ({ name }: App): Labels => ({ "app.kubernetes.io/name": name });

export const metadataOf = (app: App, name: string = app.name): Metadata => ({
  name,
  namespace: app.namespace,
  labels: labelsOf(app),
});

export const clusterMetadataOf = (app: App, name: string = app.name): Metadata => ({ name, labels: labelsOf(app) });

/** It names the Pod Security Standard that its pods meet, so they start whatever the cluster's default is. */
export function namespace(app: App, standard: "restricted" | "privileged"): KubernetesObject {
  const labels = { ...labelsOf(app), "pod-security.kubernetes.io/enforce": standard };
  return { apiVersion: "v1", kind: "Namespace", metadata: { name: app.namespace, labels } };
}
