import { ClusterNode, LocalCluster } from "pulumi-localcluster";

const cluster = new LocalCluster("shared");
new ClusterNode("batch", { cluster, labels: { pool: "batch" } });

export const kubeconfig = cluster.kubeconfig;
