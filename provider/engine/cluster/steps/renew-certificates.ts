import { kubeletCertificate, USE_KUBELET_CERTIFICATE } from "../../node/kubeadm/certificates.js";
import { restartKubelet } from "../../node/kubeadm/kubelet.js";
import { kubeadm, PATHS } from "../../node/paths.js";
import { writeRecord } from "../../node/record.js";
import { execute, writeFiles } from "../../transport/host.js";
import { readComponents } from "../observe.js";
import type { Actions } from "../step.js";
import type { Context } from "./context.js";
import { writeConfiguration } from "./control-plane.js";

export async function renewCertificates(context: Context, step: Actions["renew-certificates"]): Promise<void> {
  const { cluster, signal } = context;
  const host = cluster.driver.host(step.host);
  if (step.controlPlane) {
    const version = step.controlPlane;
    await writeRecord(host, { restart: "due" }, signal);
    // With a file to read, kubeadm does not ask the API, which may be down.
    const components = await readComponents(cluster, step.host, signal);
    await writeConfiguration(context, step.host, { leaderElection: false, ...components, version });
    await execute(host, kubeadm(version, "certs", "renew", "all", `--config=${PATHS.kubeadm}`), { signal });
  }
  if (!step.kubelet) return;
  // A kubelet renews its own, unless it was stopped when that was due.
  await writeFiles(host, [await kubeletCertificate(cluster.identity.ca, step.host)], signal);
  await execute(host, USE_KUBELET_CERTIFICATE, { signal });
  // It makes a new serving certificate.
  const serving = `${PATHS.kubeletCertificates}/kubelet`;
  await execute(host, ["rm", "-f", `${serving}.crt`, `${serving}.key`], { signal });
  await restartKubelet(host, context);
}
