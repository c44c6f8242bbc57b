import * as k8s from "@pulumi/kubernetes";
import { getOrganization, getStack, StackReference } from "@pulumi/pulumi";

const cluster = new StackReference(`${getOrganization()}/cluster/${getStack()}`);

// Only a replacement of the cluster changes its kubeconfig, so no edit to it disturbs this provider's resources.
const provider = new k8s.Provider("shared", { kubeconfig: cluster.requireOutput("kubeconfig") });

const labels = { app: "worker" };
const worker = new k8s.apps.v1.Deployment(
  "worker",
  {
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          nodeSelector: { pool: "batch" },
          containers: [{ name: "main", image: "busybox", command: ["sleep", "infinity"] }],
        },
      },
    },
  },
  { provider },
);

export const name = worker.metadata.name;
