import { Config } from "@pulumi/pulumi";
import { Addon, LocalCluster } from "pulumi-localcluster";

const cluster = new LocalCluster("dev", { kubeconfigFile: "kubeconfig" });

// After an `up`, try `pulumi preview --diff --config greeting=Hi`.
const greeter = new Addon("greeter", {
  cluster,
  chart: "./greeter",
  namespace: "greeter",
  createNamespace: true,
  values: { greeting: new Config().get("greeting") ?? "Hello" },
});

export const resources = greeter.resources;
