// Stands in for the kubelet: it runs static pods as plain processes, gets its certificate and registers its Node.
import "reflect-metadata";
import { KeyObject, webcrypto } from "node:crypto";
import { existsSync, readFileSync, readlinkSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { hostname } from "node:os";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import { hasStatus, KubernetesClient } from "../../../provider/engine/kubernetes/client.js";
import { accessOf, readContext } from "../../../provider/engine/kubernetes/kubeconfig.js";
import { renderKubeconfig } from "../../../provider/engine/node/kubeadm/kubeconfig.js";
import { runStaticPods } from "./static-pods.js";

const KUBECONFIG = "/etc/kubernetes/kubelet.conf";
const BOOTSTRAP = "/etc/kubernetes/bootstrap-kubelet.conf";
const CHAIN = "/etc/kubernetes/pki/ca-chain.crt";
const name = hostname();

async function connect(file: string) {
  const access = await accessOf(readContext(file, undefined, "/"));
  // Unlike a real kubelet, Node.js trusts an intermediate only through its root.
  const client = new KubernetesClient({ ...access, ca: existsSync(CHAIN) ? readFileSync(CHAIN, "utf8") : access.ca });
  async function send(method: string, path: string, body?: object, contentType?: string) {
    return JSON.parse(await client.send(method, path, { signal: AbortSignal.timeout(5000), body, contentType }));
  }
  return { access, send, close: () => client.close() };
}

/** Trades the bootstrap token for a certificate, which the real controller manager approves and signs. */
async function bootstrap() {
  const { access, send, close } = await connect(BOOTSTRAP);
  const signingAlgorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await webcrypto.subtle.generateKey(signingAlgorithm, true, ["sign", "verify"]);
  const subject = `O=system:nodes, CN=system:node:${name}`;
  const request = await Pkcs10CertificateRequestGenerator.create({ name: subject, keys, signingAlgorithm });
  const requests = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
  const spec = {
    request: btoa(request.toString("pem")),
    signerName: "kubernetes.io/kube-apiserver-client-kubelet",
    usages: ["digital signature", "client auth"],
  };
  let signed = await send("POST", requests, { metadata: { generateName: "node-" }, spec });
  while (!signed.status?.certificate)
    signed = await sleep(200).then(() => send("GET", `${requests}/${signed.metadata.name}`));
  close();
  const key = `${KeyObject.from(keys.privateKey).export({ type: "sec1", format: "pem" })}`;
  const user = { cert: atob(signed.status.certificate), key };
  writeFileSync(`${KUBECONFIG}.new`, renderKubeconfig("default", access.server, access.ca, user));
  renameSync(`${KUBECONFIG}.new`, KUBECONFIG);
}

async function register(send) {
  const flags = readFileSync("/var/lib/kubelet/kubeadm-flags.env", "utf8");
  const labels = Object.fromEntries([/--node-labels=([^\s"]+)/.exec(flags)[1].split("=")]);
  const metadata = { name, labels: { ...labels, "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" } };
  await send("POST", "/api/v1/nodes", { metadata }).catch((error) => {
    if (!hasStatus(error, 409)) throw error;
  });
  const conditions = [{ type: "Ready", status: "True", lastHeartbeatTime: new Date().toISOString() }];
  const release = "/var/lib/localcluster/release";
  const nodeInfo = {
    kubeletVersion: `v${existsSync(release) ? basename(readlinkSync(release)) : process.env.BORN_AS}`,
  };
  const status = { conditions, nodeInfo, capacity: { cpu: "2", memory: "4Gi", pods: "110" } };
  return send("PATCH", `/api/v1/nodes/${name}/status`, { status }, "application/merge-patch+json");
}

/** kubeadm finds etcd by its mirror pods. Other pods never run here, so their deletion is confirmed at once. */
async function report(staticPods) {
  const { send, close } = await connect(KUBECONFIG);
  try {
    const { uid } = (await register(send)).metadata;
    const { items } = await send("GET", `/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`);
    for (const { metadata } of items.filter((pod) => pod.metadata.deletionTimestamp)) {
      await send("DELETE", `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}?gracePeriodSeconds=0`);
    }
    for (const { metadata, spec } of staticPods) {
      const mirror = {
        ...metadata,
        name: `${metadata.name}-${name}`,
        annotations: { ...metadata.annotations, "kubernetes.io/config.mirror": "rig" },
        ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid, controller: true }],
      };
      if (items.some((pod) => pod.metadata.name === mirror.name)) continue;
      await send("POST", "/api/v1/namespaces/kube-system/pods", {
        metadata: mirror,
        spec: { ...spec, nodeName: name },
      });
    }
  } finally {
    close();
  }
}

let pods = [];
setInterval(() => {
  try {
    if (existsSync("/var/lib/kubelet/config.yaml")) pods = runStaticPods();
  } catch (error) {
    // kubeadm may be half-way through a manifest.
    console.error(`stand-in: ${error}`);
  }
}, 200);
createServer((_, response) => response.end("ok")).listen(10248);

for (;;) {
  const work = existsSync(KUBECONFIG) ? report(pods) : existsSync(BOOTSTRAP) && bootstrap();
  await Promise.resolve(work).catch((error) => console.error(`stand-in: ${error}`));
  await sleep(1000);
}
