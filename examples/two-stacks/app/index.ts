import { getOrganization, getStack, StackReference } from "@pulumi/pulumi";
import { Addon } from "pulumi-localcluster";

// The stack of the same name in the project beside this one.
const cluster = new StackReference(`${getOrganization()}/cluster/${getStack()}`);

const app = new Addon("app", {
  kubeconfig: cluster.requireOutput("kubeconfig"),
  namespace: "app",
  createNamespace: true,
  files: ["k8s/"],
});

export const resources = app.resources;
