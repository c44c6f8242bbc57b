// What the cluster has been told of its control plane's settings. It is kept in the cluster, and goes with a restore.
import { fingerprint } from "../base/fingerprint.js";
import type { KubernetesClient } from "../kubernetes/client.js";
import type { ControlPlaneSettings } from "../node/kubeadm/configuration.js";
import type { Identity } from "../spec/identity.js";

/** Add to it, never rename. */
export interface UploadedConfig {
  readonly version: string;
  /** Fingerprints of what went into kubeadm's ConfigMaps, kube-proxy and CoreDNS. */
  readonly config: string;
  readonly proxy: string;
  readonly dns: string;
  readonly secrets: "encrypted" | "plain";
}

const NAME = "localcluster-published";
const CONFIG_MAP = `/api/v1/namespaces/kube-system/configmaps/${NAME}`;

export function uploadedConfigFor(
  { clusterId }: Pick<Identity, "clusterId">,
  settings: ControlPlaneSettings,
): UploadedConfig {
  const { version, proxy, cluster, patches } = settings;
  const dnsPatches = patches.filter(({ target }) => target === "corednsdeployment");
  return {
    version,
    config: fingerprint([clusterId, { ...settings, files: undefined }]),
    proxy: fingerprint([clusterId, version, proxy, cluster.imageRepository]),
    dns: fingerprint([version, cluster.dns, cluster.imageRepository, dnsPatches]),
    secrets: settings.encryptSecrets ? "encrypted" : "plain",
  };
}

export async function readUploadedConfig(api: KubernetesClient, signal: AbortSignal): Promise<Partial<UploadedConfig>> {
  return (await api.find<{ data?: Partial<UploadedConfig> }>(CONFIG_MAP, signal))?.data ?? {};
}

export async function writeUploadedConfig(
  api: KubernetesClient,
  data: Partial<UploadedConfig>,
  signal: AbortSignal,
): Promise<void> {
  await api.apply(CONFIG_MAP, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: NAME }, data }, signal);
}
