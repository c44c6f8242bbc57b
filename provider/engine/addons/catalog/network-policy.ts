import { section } from "../../spec/properties.js";
import { flag } from "../../spec/scalars.js";
import { type CatalogEntry, catalogEntry, extraArgsValue, imageValue, value } from "./entry.js";
import { accountWith, allow, FOLLOW } from "./rbac.js";
import { type App, daemonSet, type Mount, NODE_NAME, nodeFolder, probes } from "./workloads.js";

const app: App = { name: "kube-network-policies", namespace: "kube-system" };
const METRICS = { host: "127.0.0.1", port: 9080, path: "/metrics" };

/** The runtime's socket, and the pods' networks, in which it finds the addresses that an older runtime leaves out. */
const NRI_MOUNTS: Mount[] = [
  nodeFolder("nri", "/var/run/nri"),
  { ...nodeFolder("netns", "/var/run/netns"), mountPropagation: "HostToContainer" },
];

export const networkPolicy: CatalogEntry = catalogEntry({
  about: "Enforces NetworkPolicies, which have no effect without it.",
  values: section({
    image: imageValue("registry.k8s.io/networking/kube-network-policies:v1.1.1"),
    failOpen: value(flag.default(true), "Let traffic through while the enforcer on a node is down."),
    nri: value(
      flag.default(false),
      "Learn a pod's address from the runtime, before the pod starts. The runtime must have NRI on.",
    ),
    extraArgs: extraArgsValue,
  }),
  objects: ({ image, failOpen, nri, extraArgs }) => [
    ...accountWith(app, [
      allow(FOLLOW, "", ["namespaces", "pods"]),
      allow(FOLLOW, "networking.k8s.io", ["networkpolicies"]),
    ]),
    daemonSet(app, {
      hostNetwork: true,
      priorityClassName: "system-node-critical",
      ...(nri && { mounts: NRI_MOUNTS }),
      container: {
        image,
        command: ["/bin/netpol"],
        args: [
          `--hostname-override=$(${NODE_NAME.name})`,
          `--metrics-bind-address=${METRICS.host}:${METRICS.port}`,
          `--fail-open=${failOpen}`,
          `--disable-nri=${!nri}`,
          ...extraArgs,
        ],
        env: [NODE_NAME],
        resources: { requests: { cpu: "20m", memory: "48Mi" } },
        securityContext: { privileged: true },
        // It has no health endpoint.
        readinessProbe: probes(METRICS).readinessProbe,
      },
    }),
  ],
});
