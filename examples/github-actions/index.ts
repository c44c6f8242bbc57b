import { LocalCluster } from "pulumi-localcluster";

new LocalCluster("ci", { name: "ci", workers: 1, kubeconfigFile: true });
