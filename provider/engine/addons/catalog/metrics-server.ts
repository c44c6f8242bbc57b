import semver from "semver";
import { imageReference } from "../../spec/images.js";
import { section } from "../../spec/properties.js";
import { flag, integer } from "../../spec/scalars.js";
import type { Manifest } from "../manifest.js";
import { type CatalogEntry, catalogEntry, extraArgsValue, value } from "./entry.js";
import { accountWith, addedToView, allow, clusterRoleBinding, FOLLOW, roleBinding } from "./rbac.js";
import { type App, clusterMetadataOf, deployment, port, probes, scratch, service, unprivileged } from "./workloads.js";

const app: App = { name: "metrics-server", namespace: "kube-system" };
const REPOSITORY = "registry.k8s.io/metrics-server/metrics-server";
const GROUP = "metrics.k8s.io";
const PORT = 10250;

/** Each release supports Kubernetes from some version on. */
function imageFor(kubernetesVersion: string): string {
  const version = semver.coerce(kubernetesVersion) ?? kubernetesVersion;
  if (semver.gte(version, "1.34.0")) return `${REPOSITORY}:v0.9.0`;
  return `${REPOSITORY}:${semver.gte(version, "1.31.0") ? "v0.8.1" : "v0.7.2"}`;
}

const apiService: Manifest = {
  apiVersion: "apiregistration.k8s.io/v1",
  kind: "APIService",
  metadata: clusterMetadataOf(app, `v1beta1.${GROUP}`),
  spec: {
    group: GROUP,
    version: "v1beta1",
    groupPriorityMinimum: 100,
    versionPriority: 100,
    service: { name: app.name, namespace: app.namespace, port: 443 },
    // The server signs a new certificate for itself at each start.
    insecureSkipTLSVerify: true,
  },
};

export const metricsServer: CatalogEntry = catalogEntry({
  about: "CPU and memory figures for `kubectl top` and for autoscalers.",
  values: section({
    image: value(imageReference.optional(), "The image to run.", "the release for the cluster's version"),
    // The server refuses to start unless its 10 s wait for a kubelet fits in nine tenths of this.
    resolutionSeconds: value(
      integer(12, 3600).default(15),
      "Seconds between readings. The addon is ready after its second.",
    ),
    verifyKubelets: value(
      flag.default(false),
      "Check each kubelet's certificate against the cluster's CA. Kubelets that sign their own fail this.",
    ),
    extraArgs: extraArgsValue,
  }),
  objects: ({ image, resolutionSeconds, verifyKubelets, extraArgs }, kubernetesVersion) => [
    ...accountWith(app, [allow(FOLLOW, "", ["nodes", "pods"]), allow(["get"], "", ["nodes/metrics"])]),
    clusterRoleBinding(app, "system:auth-delegator"),
    roleBinding(app, "extension-apiserver-authentication-reader"),
    addedToView(app, [allow(["get", "list"], GROUP, ["nodes", "pods"])]),
    deployment(app, {
      priorityClassName: "system-cluster-critical",
      mounts: [scratch("certificates", "/certificates")],
      container: {
        image: image ?? imageFor(kubernetesVersion),
        command: ["/metrics-server"],
        args: [
          `--secure-port=${PORT}`,
          "--cert-dir=/certificates",
          `--metric-resolution=${resolutionSeconds}s`,
          // Pods cannot resolve the names of nodes.
          "--kubelet-preferred-address-types=InternalIP",
          "--kubelet-use-node-status-port",
          `--kubelet-insecure-tls=${!verifyKubelets}`,
          ...extraArgs,
        ],
        ports: [port("https", PORT)],
        resources: { requests: { cpu: "20m", memory: "64Mi" } },
        securityContext: unprivileged(65534),
        ...probes(
          { path: "/readyz", port: "https", scheme: "HTTPS" },
          { path: "/livez", port: "https", scheme: "HTTPS" },
        ),
      },
    }),
    service(app, [{ name: "https", port: 443 }]),
    apiService,
  ],
});
