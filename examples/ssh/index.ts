import { Config } from "@pulumi/pulumi";
import { ClusterNode, LocalCluster } from "pulumi-localcluster";

// pulumi config set controlPlane admin@192.168.1.11
// pulumi config set --path workers.web admin@192.168.1.21
// The logins come from the agent and ~/.ssh, as they do for `ssh`.
const config = new Config();
const cluster = new LocalCluster("lab", {
  controlPlanes: [{ ssh: config.require("controlPlane") }],
  kubeconfigFile: "kubeconfig",
});

for (const [name, ssh] of Object.entries(config.getObject<Record<string, string>>("workers") ?? {})) {
  new ClusterNode(name, { cluster, ssh });
}

export const kubeconfig = cluster.kubeconfig;
