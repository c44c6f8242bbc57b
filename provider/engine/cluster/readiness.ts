// When a cluster is usable. A Node's status can be left over from before a restart, so each host is asked too.
import { podFailureReason } from "../addons/live/pod-failure.js";
import { notReadyReason } from "../addons/live/readiness.js";
import type { Manifest } from "../addons/manifest.js";
import { messageOf, PermanentError } from "../base/errors.js";
import { addressAt, hostAndPort } from "../base/subnets.js";
import { waitFor } from "../base/waiting.js";
import type { HostState } from "../drivers/driver.js";
import { COREDNS } from "../kubernetes/coredns.js";
import { KUBE_PROXY } from "../kubernetes/kube-proxy.js";
import { whyNotReady } from "../kubernetes/nodes.js";
import { kubeletProblem, withKubeletLog } from "../node/kubeadm/kubelet.js";
import { program } from "../node/paths.js";
import { API_PORT } from "../spec/identity.js";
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

async function awaitDns(context: Context, names: readonly string[]): Promise<void> {
  const { cluster, api, operation } = context;
  const { serviceSubnet, dnsDomain } = cluster.identity;
  if (!(await api.find(COREDNS, context.signal))) return;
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
  const server = addressAt(serviceSubnet[0] ?? "", DNS_SLOT);
  const probe = ["node", program("agent/dns-probe.js"), server, `kubernetes.default.svc.${dnsDomain}`];
  const answers = names.map((name) =>
    waitFor(`DNS to answer on ${name}`, context, async (signal) => {
      const { code, stderr } = await cluster.driver.host(name).run(probe, { signal });
      return code === 0 ? undefined : `${stderr.trim()}. Look at the kube-proxy pod of that node.`;
    }),
  );
  await Promise.all(answers);
}

/** The load balancer answers while any control plane does, so each is asked on its own host. */
function awaitApiServer(context: Context, { name, addresses }: HostState): Promise<void> {
  const url = `https://${hostAndPort(addresses[0], API_PORT)}/readyz`;
  const ask = ["curl", "--silent", "--fail", "--insecure", "--globoff", "--noproxy", "*", "--max-time", "10", url];
  return waitFor(`the API server on ${name}`, context, async (signal) => {
    const { code } = await context.cluster.driver.host(name).run(ask, { signal });
    return code === 0 ? undefined : "it does not report itself ready";
  });
}

export async function awaitUsable(context: Context, hosts: readonly HostState[]): Promise<void> {
  const { cluster, api, operation } = context;
  const names = hosts.map(({ name }) => name);
  if (names.length === 0) return;
  operation.status("waiting for the nodes to be Ready");
  await awaitNodes(context, names);
  await Promise.all([
    ...names.map((name) =>
      waitFor(`the kubelet of ${name}`, context, (signal) => kubeletProblem(cluster.driver.host(name), signal)),
    ),
    ...hosts.filter(({ role }) => role === "control-plane").map((host) => awaitApiServer(context, host)),
    waitFor("the default service account", context, async (signal) => {
      await api.get("/api/v1/namespaces/default/serviceaccounts/default", signal);
      return undefined;
    }),
  ]);
  if (hasPodNetwork(cluster) && (await api.find(KUBE_PROXY, context.signal))) await awaitDns(context, names);
}
