// What we change in the CoreDNS that kubeadm installs.
import { fingerprint } from "../base/fingerprint.js";
import type { KubernetesClient } from "./client.js";
import { type CorefileSettings, editCorefile } from "./corefile.js";

export interface DnsSettings extends CorefileSettings {
  readonly replicas: number;
}

export interface DnsState {
  readonly replicas: number;
  readonly corefile: string;
  /** The hash of the settings that its pods started with. */
  readonly startedWith?: string;
}

interface Deployment {
  readonly spec: { replicas: number; template: { metadata: { annotations?: Record<string, string> } } };
}

export const COREDNS = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";
const COREFILE = "/api/v1/namespaces/kube-system/configmaps/coredns";
/** On the pods, so that a change restarts them with the new Corefile. */
const STARTED_WITH = "pulumi-localcluster/settings";

/** Nothing when the user has removed CoreDNS. */
export async function readDns(api: KubernetesClient, signal: AbortSignal): Promise<DnsState | undefined> {
  const [deployment, map] = await Promise.all([
    api.find<Deployment>(COREDNS, signal),
    api.find<{ data?: { Corefile?: string } }>(COREFILE, signal),
  ]);
  if (!deployment || map?.data?.Corefile === undefined) return undefined;
  const { replicas, template } = deployment.spec;
  return { replicas, corefile: map.data.Corefile, startedWith: template.metadata.annotations?.[STARTED_WITH] };
}

export function dnsAfter(
  { corefile }: DnsState,
  { replicas, logsQueries, machine, extraHosts }: DnsSettings,
): DnsState {
  const settings = { logsQueries, machine, extraHosts };
  return { replicas, corefile: editCorefile(corefile, settings), startedWith: fingerprint(settings) };
}

export async function writeDns(api: KubernetesClient, desired: DnsSettings, signal: AbortSignal): Promise<void> {
  const before = await readDns(api, signal);
  if (!before) return;
  const { replicas, corefile, startedWith } = dnsAfter(before, desired);
  const isEdited = corefile !== before.corefile;
  if (isEdited) await api.merge(COREFILE, { data: { Corefile: corefile } }, signal);
  const restart = isEdited && { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() };
  const template = { metadata: { annotations: { [STARTED_WITH]: startedWith, ...restart } } };
  await api.merge(COREDNS, { spec: { replicas, template } }, signal);
}

/** Takes our lines out, and restarts nothing. */
export async function stripCorefile(api: KubernetesClient, signal: AbortSignal): Promise<void> {
  const corefile = (await readDns(api, signal))?.corefile;
  if (corefile)
    await api.merge(COREFILE, { data: { Corefile: editCorefile(corefile, { logsQueries: false }) } }, signal);
}
