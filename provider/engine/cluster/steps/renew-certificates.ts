import { restartKubelet } from "../../node/kubeadm/kubelet.js";
import { kubeletCertificate, USE_KUBELET_CERTIFICATE } from "../../node/kubeadm/kubelet-certificate.js";
import { PATHS, withRelease } from "../../node/paths.js";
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
    await writeConfiguration(context, step.host, {
      leaderElection: false,
      ...(await readComponents(cluster, step.host, signal)),
      version,
    });
    await execute(host, withRelease(version, "kubeadm", "certs", "renew", "all", `--config=${PATHS.kubeadm}`), {
      signal,
    });
  }
  if (!step.kubelet) return;
  // A kubelet renews its own, unless it was stopped when that was due.
  await writeFiles(host, [await kubeletCertificate(cluster.identity.ca, step.host)], signal);
  await execute(host, USE_KUBELET_CERTIFICATE, { signal });
  // It makes its serving certificate anew.
  await execute(
    host,
    ["rm", "-f", `${PATHS.kubeletCertificates}/kubelet.crt`, `${PATHS.kubeletCertificates}/kubelet.key`],
    { signal },
  );
  await restartKubelet(host, context);
}
