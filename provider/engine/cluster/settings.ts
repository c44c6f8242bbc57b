// The cluster-wide settings, in a ConfigMap, and the node agents' right to read them.
import { AGENT_GROUP, SETTINGS_NAME } from "../../agent/contract.js";
import type { KubernetesClient } from "../kubernetes/client.js";
import type { ClusterSettings } from "./wanted.js";

const CONFIG_MAP = `/api/v1/namespaces/kube-system/configmaps/${SETTINGS_NAME}`;
const RBAC = "rbac.authorization.k8s.io";
const READ = ["list", "watch"];

export async function readSettings(api: KubernetesClient, signal: AbortSignal): Promise<ClusterSettings | undefined> {
  const settings = (await api.find<{ data?: { settings?: string } }>(CONFIG_MAP, signal))?.data?.settings;
  return settings ? (JSON.parse(settings) as ClusterSettings) : undefined;
}

async function grant(api: KubernetesClient, rule: object, signal: AbortSignal, namespace?: string): Promise<void> {
  const [name, kind] = [AGENT_GROUP, namespace ? "Role" : "ClusterRole"];
  const put = (ofKind: string, fields: object): Promise<unknown> => {
    const path = `/apis/${RBAC}/v1/${namespace ? `namespaces/${namespace}/` : ""}${ofKind.toLowerCase()}s/${name}`;
    return api.apply(path, { apiVersion: `${RBAC}/v1`, kind: ofKind, metadata: { name }, ...fields }, signal);
  };
  await Promise.all([
    put(kind, { rules: [{ apiGroups: [""], ...rule }] }),
    put(`${kind}Binding`, { roleRef: { apiGroup: RBAC, kind, name }, subjects: [{ kind: "Group", name }] }),
  ]);
}

export async function writeSettings(
  api: KubernetesClient,
  settings: ClusterSettings,
  signal: AbortSignal,
): Promise<void> {
  await Promise.all([
    grant(api, { resources: ["nodes"], verbs: READ }, signal),
    grant(api, { resources: ["configmaps"], resourceNames: [SETTINGS_NAME], verbs: READ }, signal, "kube-system"),
  ]);
  // Last, so that its presence shows that all of this was done.
  const data = { settings: JSON.stringify(settings) };
  await api.apply(CONFIG_MAP, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: SETTINGS_NAME }, data }, signal);
}
