// When a cluster is usable. A Node's status can be left over from before a restart, so each host is asked too.
import type { HealthCheck } from "../../agent/contract.js";
import { podFailureReason } from "../addons/live/pod-failure.js";
import { notReadyReason } from "../addons/live/readiness.js";
import type { Manifest } from "../addons/manifest.js";
import { messageOf, PermanentError } from "../base/errors.js";
import { addressAt } from "../base/subnets.js";
import { waitFor } from "../base/waiting.js";
import type { HostState } from "../drivers/driver.js";
import { COREDNS } from "../kubernetes/coredns.js";
import { KUBE_PROXY } from "../kubernetes/kube-proxy.js";
import { whyNotReady } from "../kubernetes/nodes.js";
import { healthProblem } from "../node/health.js";
import { PROGRAMS } from "../node/kubeadm/components.js";
import { KUBELET_HEALTH, withKubeletLog } from "../node/kubeadm/kubelet.js";
import { staticPod } from "../node/kubeadm/manifests.js";
import { PATHS } from "../node/paths.js";
import { batching } from "../transport/batch.js";
import type { Host } from "../transport/host.js";
import { hasPodNetwork } from "./cluster.js";
import { listNodes } from "./observe.js";
import type { Context } from "./steps/context.js";

/** kubeadm gives DNS the tenth address of the first Service subnet. */
const DNS_SLOT = 10;

export async function awaitNodes(context: Context, names: readonly string[]): Promise<void> {
  const { cluster, api, signal } = context;
  let late = names[0];
  await waitFor("the nodes to be Ready", context, async (limited) => {
    const nodes = new Map((await listNodes(cluster, api, limited)).map((node) => [node.metadata.name, node]));
    const why = (name: string): string | undefined => whyNotReady(nodes.get(name), hasPodNetwork(cluster));
    late = names.find(why);
    return late && `${late}: ${why(late)}`;
  }).catch(async (error: unknown) => {
    if (!late) throw error;
    throw new PermanentError(await withKubeletLog(error, cluster.driver.host(late), signal), { cause: error });
  });
}

/** Returns the check that CoreDNS answers on a node, unless the user has removed it or what it needs. */
async function awaitCoreDns(context: Context): Promise<HealthCheck[]> {
  const { cluster, api, operation } = context;
  const { serviceSubnet, dnsDomain } = cluster.identity;
  const needs = await Promise.all([KUBE_PROXY, COREDNS].map((path) => api.find(path, context.signal)));
  if (!hasPodNetwork(cluster) || !needs.every(Boolean)) return [];
  operation.status("waiting for DNS");
  let deployment: Manifest | undefined;
  await waitFor("CoreDNS", context, async (signal) => {
    deployment = await api.get<Manifest>(COREDNS, signal);
    return notReadyReason(deployment)?.reason;
  }).catch(async (error: unknown) => {
    const reader = { client: api, signal: context.signal };
    const reason = deployment && (await podFailureReason(reader, deployment).catch(() => undefined));
    throw reason ? new PermanentError(`${messageOf(error)}\n${reason}`, { cause: error }) : error;
  });
  const problem = "DNS does not answer there. Look at the kube-proxy pod of that node.";
  return [
    { dnsServer: addressAt(serviceSubnet[0] ?? "", DNS_SLOT), name: `kubernetes.default.svc.${dnsDomain}`, problem },
  ];
}

/** A lease's holder may be gone, and its successor waits until the lease has run out. */
function awaitLeader(context: Context, name: string): Promise<void> {
  const path = `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/${name}`;
  let first: string | undefined;
  return waitFor(`a leader of ${name}`, context, async (signal) => {
    // The user may have given it another name.
    const lease = await context.api.find<{ spec: { renewTime?: string } }>(path, signal);
    first ??= lease?.spec.renewTime ?? "";
    return lease && (lease.spec.renewTime ?? "") === first ? "no one renews its lease" : undefined;
  });
}

/** The load balancer answers while any control plane does, so each one's servers are asked on its own host. */
async function serversOn(host: Host, signal: AbortSignal): Promise<{ checks: HealthCheck[]; electing: string[] }> {
  const together = batching(host, signal);
  const names = [PROGRAMS.apiServer, PROGRAMS.controllerManager, PROGRAMS.scheduler];
  const files = await Promise.all(
    names.map((name) => together.run(["cat", `${PATHS.manifests}/${name}.yaml`], { signal })),
  );
  // The user may have removed one.
  const pods = names.flatMap((name, index) => (files[index]?.stdout ? staticPod(name, files[index].stdout) : []));
  const electing = pods.filter(({ manifest }) => manifest.includes("--leader-elect=true")).map(({ name }) => name);
  const checks = pods.flatMap(({ name, health }): HealthCheck[] => {
    // It is healthy from its start, and lists its controllers once they run.
    const listsControllers = name === PROGRAMS.controllerManager && !electing.includes(name);
    const problem = `${name} does not report itself ready. Look at its pod's log.`;
    return health ? [{ url: `${health}?verbose`, containing: listsControllers ? "-controller ok" : "", problem }] : [];
  });
  return { checks, electing };
}

async function awaitHealthy(context: Context, { name, role }: HostState, dns: Promise<HealthCheck[]>): Promise<void> {
  const host = context.cluster.driver.host(name);
  const [servers, ofDns] = await Promise.all([role === "worker" ? undefined : serversOn(host, context.signal), dns]);
  const kubelet = { url: KUBELET_HEALTH, problem: "its kubelet does not report itself healthy" };
  const checks = [...(servers?.checks ?? []), kubelet, ...ofDns];
  // Each try ends before the wait does, so that the wait can say what was wrong.
  const seconds = Math.min(30, context.timeoutSeconds / 3);
  await Promise.all([
    waitFor(name, context, (signal) => healthProblem(host, checks, seconds, signal)),
    ...(servers?.electing ?? []).map((server) => awaitLeader(context, server)),
  ]);
}

export async function awaitUsable(context: Context, hosts: readonly HostState[]): Promise<void> {
  const { api, operation } = context;
  const names = hosts.map(({ name }) => name);
  if (names.length === 0) return;
  operation.status("waiting for the nodes to be Ready");
  await awaitNodes(context, names);
  await waitFor("the default service account", context, async (signal) => {
    await api.get("/api/v1/namespaces/default/serviceaccounts/default", signal);
    return undefined;
  });
  const dns = awaitCoreDns(context);
  await Promise.all(hosts.map((host) => awaitHealthy(context, host, dns)));
}
