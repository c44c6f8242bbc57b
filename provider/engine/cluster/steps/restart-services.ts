// Restarts the services of a node that has stopped working. The user's pods keep running.
import { PermanentError } from "../../base/errors.js";
import { restartKubelet } from "../../node/kubeadm/kubelet.js";
import { PATHS } from "../../node/paths.js";
import { UNIT } from "../../node/runtimes/runtime.js";
import { execute, type Host } from "../../transport/host.js";
import { hasFullDisk } from "../full-disks.js";
import { etcdOn } from "../observe.js";
import type { StepOf } from "../step.js";
import type { Context } from "./context.js";

async function hasLostEtcd(context: Context, name: string): Promise<boolean> {
  const { cluster, signal } = context;
  const state = await context.hostState(name);
  if (state.role !== "control-plane" || cluster.identity.externalEtcd) return false;
  return !(await etcdOn(cluster, state).isHealthy(signal));
}

/** A machine may run others: in its containers, which have their own network, or with keys from elsewhere. */
async function killApiServer(host: Host, signal: AbortSignal): Promise<void> {
  const ours = `^[^ ]*kube-apiserver .*--etcd-certfile=${PATHS.pki}/`;
  await execute(host, ["systemctl", "stop", "kubelet"], { signal });
  await host.run(["pkill", "-KILL", "--ns", "1", "--nslist", "net", "--full", ours], { signal });
}

export async function restartServices(context: Context, { host: name }: StepOf<"restart-services">): Promise<void> {
  const { cluster, signal } = context;
  const host = cluster.driver.host(name);
  // containerd would forget the containers that run, and the kubelet would start each a second time.
  if (await hasFullDisk(host, signal))
    throw new PermanentError(`${name} is unhealthy, and cannot be restarted while its disk is full.`);
  // An API server with no etcd leaves calls unanswered. A new kubelet waits on it for minutes before it starts etcd.
  if (await hasLostEtcd(context, name)) await killApiServer(host, signal);
  await restartKubelet(host, context, [UNIT, "localcluster-agent"]);
}
