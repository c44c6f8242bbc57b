export const CLUSTER_LABEL = "pulumi-localcluster/cluster-id";
