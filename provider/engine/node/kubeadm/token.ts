import { randomBytes } from "node:crypto";
import type { WaitOptions } from "../../base/waiting.js";
import type { KubernetesClient } from "../../kubernetes/client.js";

/** Covers a lagging clock on the engine's machine. */
const MARGIN_SECONDS = 600;

/** Runs `join` with a bootstrap token that is revoked afterwards, and expires if we are killed. */
export async function withJoinToken(
  api: KubernetesClient,
  { signal, timeoutSeconds }: WaitOptions,
  join: (token: string) => Promise<void>,
): Promise<void> {
  const [id, secret] = [randomBytes(3).toString("hex"), randomBytes(8).toString("hex")];
  const name = `bootstrap-token-${id}`;
  const secrets = "/api/v1/namespaces/kube-system/secrets";
  const body = {
    metadata: { name },
    type: "bootstrap.kubernetes.io/token",
    stringData: {
      "token-id": id,
      "token-secret": secret,
      expiration: new Date(Date.now() + (timeoutSeconds + MARGIN_SECONDS) * 1000).toISOString(),
      "usage-bootstrap-authentication": "true",
      "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
    },
  };
  await api.send("POST", secrets, { signal, body });
  try {
    await join(`${id}.${secret}`);
  } finally {
    // Cleanup: the token expires anyway, and a failure here would hide the join's own.
    await api.remove(`${secrets}/${name}`, signal).catch(() => undefined);
  }
}
