// The cluster-wide settings, in a ConfigMap, and the rights of the programs that read the cluster for us.
import { AGENT_GROUP, PORTS_GROUP, SETTINGS_NAME } from "../../agent/contract.js";
import { statusApplication } from "../../agent/load-balancer.js";
import { balancedAddressesOf, type Service } from "../../agent/objects.js";
import type { KubernetesClient } from "../kubernetes/client.js";
import type { ClusterSettings } from "./desired-state.js";

const CONFIG_MAP = `/api/v1/namespaces/kube-system/configmaps/${SETTINGS_NAME}`;
const RBAC = "rbac.authorization.k8s.io";

export async function readSettings(api: KubernetesClient, signal: AbortSignal): Promise<ClusterSettings | undefined> {
  const settings = (await api.find<{ data?: { settings?: string } }>(CONFIG_MAP, signal))?.data?.settings;
  return settings ? (JSON.parse(settings) as ClusterSettings) : undefined;
}

async function grant(
  api: KubernetesClient,
  name: string,
  rule: object,
  signal: AbortSignal,
  namespace?: string,
): Promise<void> {
  const kind = namespace ? "Role" : "ClusterRole";
  const put = (ofKind: string, fields: object): Promise<unknown> => {
    const path = `/apis/${RBAC}/v1/${namespace ? `namespaces/${namespace}/` : ""}${ofKind.toLowerCase()}s/${name}`;
    return api.apply(path, { apiVersion: `${RBAC}/v1`, kind: ofKind, metadata: { name }, ...fields }, signal);
  };
  await Promise.all([
    put(kind, { rules: [{ apiGroups: [""], verbs: ["list", "watch"], ...rule }] }),
    put(`${kind}Binding`, { roleRef: { apiGroup: RBAC, kind, name }, subjects: [{ kind: "Group", name }] }),
  ]);
}

/** The agents are about to lose the right to do this themselves. */
async function withdrawAddresses(api: KubernetesClient, pool: readonly string[], signal: AbortSignal): Promise<void> {
  for (const service of await api.list<Service>("/api/v1/services", signal)) {
    if (!balancedAddressesOf(service).some((address) => pool.includes(address))) continue;
    const { path, ...request } = statusApplication(service, []);
    await api.send("PATCH", path, { ...request, signal });
  }
}

export async function writeSettings(
  api: KubernetesClient,
  settings: ClusterSettings,
  signal: AbortSignal,
): Promise<void> {
  const [before] = await Promise.all([
    readSettings(api, signal),
    grant(api, AGENT_GROUP, { resources: ["nodes"] }, signal),
    grant(api, AGENT_GROUP, { resources: ["configmaps"], resourceNames: [SETTINGS_NAME] }, signal, "kube-system"),
    grant(api, PORTS_GROUP, { resources: ["nodes", "services"] }, signal),
  ]);
  // After the rights, so that its presence shows that they are there.
  const data = { settings: JSON.stringify(settings) };
  await api.apply(CONFIG_MAP, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: SETTINGS_NAME }, data }, signal);
  const formerPool = settings.loadBalancerAddresses ? undefined : before?.loadBalancerAddresses;
  if (formerPool) await withdrawAddresses(api, formerPool, signal);
}
