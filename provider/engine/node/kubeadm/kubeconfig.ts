import { toYaml } from "../../base/yaml.js";
import type { KeyPair } from "../../spec/user-files.js";

const base64 = (text: string): string => Buffer.from(text).toString("base64");

const clusterEntry = (name: string, server: string, ca: string): object => ({
  name,
  cluster: { server, "certificate-authority-data": base64(ca) },
});

/** A kubeconfig of one context. */
export function renderKubeconfig(name: string, server: string, ca: string, { cert, key }: KeyPair): string {
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [clusterEntry(name, server, ca)],
    users: [{ name, user: { "client-certificate-data": base64(cert), "client-key-data": base64(key) } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });
}

/** Tells a joining node where the cluster is. kubeadm refuses a context with no user, and takes a nameless cluster. */
export const renderDiscovery = (server: string, ca: string): string =>
  toYaml({ apiVersion: "v1", kind: "Config", clusters: [clusterEntry("", server, ca)] });
