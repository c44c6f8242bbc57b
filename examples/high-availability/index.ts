import { Config } from "@pulumi/pulumi";
import { LocalCluster } from "pulumi-localcluster";

// Another count changes the same cluster, and the kubeconfig stays as it is.
const cluster = new LocalCluster("ha", {
  controlPlanes: new Config().getNumber("controlPlanes") ?? 3,
  workers: [
    { name: "a", labels: { "topology.kubernetes.io/zone": "a" } },
    { name: "b", labels: { "topology.kubernetes.io/zone": "b" } },
  ],
  kubeconfigFile: "kubeconfig",
});

export const kubeconfig = cluster.kubeconfig;
