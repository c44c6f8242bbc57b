// Keeps an endpoint in the Service `kubernetes` while its only server restarts. A server that stops withdraws its own,
// and kube-proxy would then refuse the watches of CoreDNS and other pods before they could be held.
import { withDeadline } from "../base/waiting.js";
import { FIELD_MANAGER, type KubernetesClient } from "./client.js";

const SLICES = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices";
const COPY = "kubernetes-restarting";
const ANSWER_SECONDS = 5;

/** The restart may be what repairs the API, so it goes ahead whatever becomes of this. */
export async function tryCopyingApiEndpoints(api: KubernetesClient, signal: AbortSignal): Promise<void> {
  const labels = {
    "kubernetes.io/service-name": "kubernetes",
    "endpointslice.kubernetes.io/managed-by": FIELD_MANAGER,
  };
  await withDeadline(signal, ANSWER_SECONDS, "no answer", async (limited) => {
    const slice = await api.get<object>(`${SLICES}/kubernetes`, limited);
    await api.apply(`${SLICES}/${COPY}`, { ...slice, metadata: { name: COPY, labels } }, limited);
  }).catch(() => undefined);
}

export const removeCopiedApiEndpoints = (api: KubernetesClient, signal: AbortSignal): Promise<void> =>
  api.remove(`${SLICES}/${COPY}`, signal);
