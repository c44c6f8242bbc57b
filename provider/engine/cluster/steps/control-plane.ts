import { PermanentError } from "../../errors.js";
import { fingerprint } from "../../fingerprint.js";
import { execute, writeFiles } from "../../hosts/host.js";
import { initConfiguration } from "../../kubeadm/configuration.js";
import { withKubeletLog } from "../../kubeadm/kubelet.js";
import { PATHS, program } from "../../preparation/paths.js";
import { recording } from "../../preparation/record.js";
import { waitFor, withDeadline } from "../../waiting.js";
import type { StepOf } from "../step.js";
import type { Context } from "./context.js";

const ELECTED = ["controller-manager", "scheduler"];
const ANSWER_SECONDS = 10;

export async function route({ cluster: { driver }, operation }: Context, { backends }: StepOf<"route">): Promise<void> {
  const hosts = (await driver.hosts()).filter(({ name }) => backends.includes(name));
  await driver.configureGateway(
    hosts.map(({ name, addresses }) => ({ name, address: addresses[0] })),
    operation,
  );
}

export async function awaitApi(context: Context): Promise<void> {
  const { cluster, api, signal } = context;
  await waitFor("the API", context, async (outer) => {
    await withDeadline(outer, ANSWER_SECONDS, "no answer", (limited) =>
      api.send("GET", "/readyz", { signal: limited }),
    );
    return undefined;
  }).catch(async (error: unknown) => {
    const host = (await cluster.driver.hosts()).find(({ role }) => role === "control-plane");
    throw host ? new PermanentError(await withKubeletLog(error, cluster.driver.host(host.name), signal)) : error;
  });
}

/** When each component last renewed its lease. */
function renewals({ api }: Context, signal: AbortSignal): Promise<(string | undefined)[]> {
  const times = ELECTED.map(async (name) => {
    const path = `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-${name}`;
    return (await api.find<{ spec: { renewTime?: string } }>(path, signal))?.spec.renewTime;
  });
  return Promise.all(times);
}

/** The API server loads its new certificate as it runs. The other two restart only if their flags changed. */
export async function configureControlPlane(context: Context, step: StepOf<"configure-control-plane">): Promise<void> {
  const { cluster, signal } = context;
  const { controlPlane } = step;
  const host = cluster.driver.host(step.host);
  const registration = { ...(await context.hostState(step.host)), taints: [] };
  const phase = (...words: string[]): Promise<string> =>
    execute(host, ["kubeadm", "init", "phase", ...words, `--config=${PATHS.kubeadm}`], { signal });
  const configure = (certificatesDir?: string): Promise<void> => {
    const content = initConfiguration(cluster, registration, controlPlane, certificatesDir);
    return writeFiles(host, [{ path: PATHS.kubeadm, content, mode: 0o600 }], signal);
  };

  await recording(host, ["controlPlane", fingerprint(controlPlane)], signal, async () => {
    await configure(PATHS.stagedPki);
    await execute(host, [program("renew-api-certificate")], { signal });
    await configure();
    // Later joins read this.
    await phase("upload-config", "kubeadm");
    const before = await renewals(context, signal);
    for (const component of ELECTED) await phase("control-plane", component);
    if (!controlPlane.leaderElection) return;
    // A second control plane must not start while these two still act without a lease.
    await waitFor("leader election", context, async (limited) => {
      const now = await renewals(context, limited);
      const late = ELECTED.find((_, index) => now[index] === before[index]);
      return late && `kube-${late} holds no lease`;
    });
  });
}
