import { LocalCluster } from "pulumi-localcluster";

const cluster = new LocalCluster("dev");

export const kubeconfig = cluster.kubeconfig;
export const endpoint = cluster.endpoint;
