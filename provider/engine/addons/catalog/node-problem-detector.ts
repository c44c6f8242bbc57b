import { section } from "../../spec/properties.js";
import { type CatalogEntry, catalogEntry, extraArgsValue, imageValue } from "./entry.js";
import { clusterRoleBinding, serviceAccount } from "./rbac.js";
import { type App, daemonSet, type Mount, NODE_NAME, probes } from "./workloads.js";

const app: App = { name: "node-problem-detector", namespace: "kube-system" };
/** The same port serves the profiler, so it stays on the node's loopback. */
const HEALTH = { host: "127.0.0.1", port: 20256, path: "/healthz" };
/** Rules that come with the image, and read only the kernel's log. */
const MONITORS = ["/config/kernel-monitor.json", "/config/readonly-monitor.json"];

const KERNEL_LOG: Mount = {
  name: "kmsg",
  mountPath: "/dev/kmsg",
  readOnly: true,
  source: { hostPath: { path: "/dev/kmsg", type: "CharDevice" } },
};

export const nodeProblemDetector: CatalogEntry = catalogEntry({
  about: "Reports faults in the kernel's log as node conditions and events.",
  values: section({
    image: imageValue("registry.k8s.io/node-problem-detector/node-problem-detector:v1.36.0"),
    extraArgs: extraArgsValue,
  }),
  objects: ({ image, extraArgs }) => [
    serviceAccount(app),
    // Every API server has this role.
    clusterRoleBinding(app, "system:node-problem-detector"),
    daemonSet(app, {
      hostNetwork: true,
      priorityClassName: "system-node-critical",
      mounts: [KERNEL_LOG],
      container: {
        image,
        command: ["/node-problem-detector"],
        args: [
          `--config.system-log-monitor=${MONITORS.join(",")}`,
          `--address=${HEALTH.host}`,
          `--port=${HEALTH.port}`,
          ...extraArgs,
        ],
        env: [NODE_NAME],
        resources: { requests: { cpu: "10m", memory: "32Mi" } },
        // Only a privileged container may open a device of the node.
        securityContext: { privileged: true },
        ...probes(HEALTH),
      },
    }),
  ],
});
