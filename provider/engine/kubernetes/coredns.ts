// The two things that we change in the CoreDNS that kubeadm installs.
import type { KubernetesClient } from "./client.js";

export interface DnsState {
  readonly replicas: number;
  readonly logsQueries: boolean;
}

interface Deployment {
  readonly spec: { replicas: number; template: { metadata: { annotations?: Record<string, string> } } };
}

export const COREDNS = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";
const COREFILE = "/api/v1/namespaces/kube-system/configmaps/coredns";
/** On the pods, so that a change restarts them with the new Corefile. */
const LOGS_QUERIES = "pulumi-localcluster/logs-queries";
const OUR_LINE = "    log # pulumi-localcluster\n";

/** Nothing when the user has removed CoreDNS. */
export async function readDns(api: KubernetesClient, signal: AbortSignal): Promise<DnsState | undefined> {
  const spec = (await api.find<Deployment>(COREDNS, signal))?.spec;
  return spec && { replicas: spec.replicas, logsQueries: LOGS_QUERIES in (spec.template.metadata.annotations ?? {}) };
}

export function withQueryLog(corefile: string, wanted: boolean): string {
  const without = corefile.replaceAll(OUR_LINE, "");
  return wanted ? without.replace(/^\.(:53)?\s*\{.*\n/m, (opening) => opening + OUR_LINE) : without;
}

export async function writeDns(api: KubernetesClient, wanted: DnsState, signal: AbortSignal): Promise<void> {
  const { Corefile } = (await api.get<{ data: { Corefile: string } }>(COREFILE, signal)).data;
  const edited = withQueryLog(Corefile, wanted.logsQueries);
  if (edited !== Corefile) await api.merge(COREFILE, { data: { Corefile: edited } }, signal);
  const template = { metadata: { annotations: { [LOGS_QUERIES]: wanted.logsQueries ? "true" : null } } };
  await api.merge(COREDNS, { spec: { replicas: wanted.replicas, template } }, signal);
}
