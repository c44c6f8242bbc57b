import { section } from "../../spec/properties.js";
import { oneOf } from "../../spec/scalars.js";
import type { Manifest } from "../manifest.js";
import { type CatalogEntry, catalogEntry, dnsName, extraArgsValue, imageValue, value } from "./entry.js";
import { clusterRoleBinding, serviceAccount } from "./rbac.js";
import {
  type App,
  deployment,
  metadataOf,
  namespace,
  port,
  probes,
  scratch,
  service,
  unprivileged,
} from "./workloads.js";

/** Its account has no rights: Headlamp acts with the token of whoever signs in. */
const app: App = { name: "headlamp", namespace: "headlamp" };
/** No pod runs as this account, and no token for it is stored. */
const user: App = { name: "headlamp-user", namespace: app.namespace };
const HTTP = port("http", 4466);

function ingressAt(host: string): Manifest {
  const backend = { service: { name: app.name, port: { name: HTTP.name } } };
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: metadataOf(app),
    spec: { rules: [{ host, http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
  };
}

export const dashboard: CatalogEntry = catalogEntry({
  about: "Headlamp, a web interface to the cluster. Signing in takes a token.",
  values: section({
    image: imageValue("ghcr.io/headlamp-k8s/headlamp:v0.45.0"),
    role: value(
      oneOf(["view", "edit", "cluster-admin"]).default("view"),
      `The ClusterRole of \`${user.name}\`, the account to sign in with.`,
    ),
    host: value(
      dnsName("dashboard.localhost").optional(),
      "Serve it under this name, through the cluster's default ingress controller.",
      "no Ingress",
    ),
    extraArgs: extraArgsValue,
  }),
  objects: ({ image, role, host, extraArgs }) => [
    namespace(app, "restricted"),
    serviceAccount(app),
    serviceAccount(user),
    clusterRoleBinding(user, role),
    deployment(app, {
      mounts: [scratch("tmp", "/tmp")],
      container: {
        image,
        command: ["/headlamp/headlamp-server"],
        args: [
          "-in-cluster",
          // Without a name it would look for one in kubeadm's ConfigMap, which it may not read.
          "-in-cluster-context-name=main",
          `-port=${HTTP.containerPort}`,
          "-html-static-dir=/headlamp/frontend",
          "-plugins-dir=/headlamp/plugins",
          ...extraArgs,
        ],
        // It makes folders under ~/.config as it starts.
        env: [{ name: "HOME", value: "/tmp" }],
        ports: [HTTP],
        resources: { requests: { cpu: "10m", memory: "64Mi" } },
        // The image names its user, and `runAsNonRoot` needs the numbers.
        securityContext: unprivileged(100, 101),
        ...probes({ path: "/", port: HTTP.name }),
      },
    }),
    service(app, [{ name: HTTP.name, port: 80 }]),
    ...(host ? [ingressAt(host)] : []),
  ],
});
