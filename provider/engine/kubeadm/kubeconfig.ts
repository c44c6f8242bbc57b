import { toYaml } from "../yaml.js";
import type { KeyPair } from "./certificates.js";

const base64 = (text: string): string => Buffer.from(text).toString("base64");

/** A kubeconfig of one context. Without `user`, it only says where the cluster is. */
export function renderKubeconfig(name: string, server: string, ca: string, user?: KeyPair): string {
  const credentials = user && { "client-certificate-data": base64(user.cert), "client-key-data": base64(user.key) };
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": base64(ca) } }],
    users: credentials ? [{ name, user: credentials }] : [],
    contexts: [{ name, context: { cluster: name, user: credentials && name } }],
    "current-context": name,
  });
}
