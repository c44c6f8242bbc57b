import { type CustomResourceOptions, type Input, type Inputs, mergeOptions, type Output } from "@pulumi/pulumi";
import type { LocalClusterArgs } from "./cluster-args.js";
import { linkOf } from "./cluster-link.js";
import { DynamicResource, resourceHash } from "./dynamic-resource.js";
import type { LocalCluster } from "./local-cluster.js";
import type { NodeArgs } from "./node-args.js";
import { secretPaths, withSecretLogins } from "./secret-paths.js";

type Taken = "shown" | "hidden" | "no";

/** Whether a node takes each of the cluster's arguments. A preview shows a change to a "shown" one on the node too. */
const TAKEN: Record<keyof LocalClusterArgs, Taken> = {
  nodeDefaults: "shown",
  registries: "shown",
  images: "shown",
  featureGates: "shown",
  extraArgs: "shown",
  kubeadmConfigPatches: "shown",
  componentPatches: "shown",
  kubernetes: "shown",
  containerRuntime: "shown",
  runtimeOptions: "shown",
  nodeImage: "shown",
  proxy: "shown",
  trustedCaCertificates: "shown",
  extraHosts: "shown",
  driver: "hidden",
  networking: "hidden",
  addons: "hidden",
  controlPlanes: "hidden",
  workers: "hidden",
  scheduleOnControlPlanes: "hidden",
  sources: "hidden",
  timeoutSeconds: "hidden",
  deleteOnFailure: "hidden",
  state: "hidden",
  name: "no",
  kubernetesVersion: "no",
  ports: "no",
  kubeconfigFile: "no",
  apiServer: "no",
  security: "no",
  etcd: "no",
  upgrade: "no",
  restoreFrom: "no",
  allowDataLoss: "no",
};

export interface ClusterNodeArgs extends NodeArgs {
  /** The cluster to join. A change replaces the node. */
  cluster: LocalCluster;
  /** Default: `worker`. A change replaces the node. */
  role?: Input<"worker" | "control-plane">;
}

/** One node of a `LocalCluster`, as a resource of its own. Deleting it drains it first. */
export class ClusterNode extends DynamicResource {
  /** The name of its Node and of its host. */
  declare readonly nodeName: Output<string>;
  declare readonly address: Output<string>;
  declare readonly role: Output<"worker" | "control-plane">;

  constructor(name: string, args: ClusterNodeArgs, options: CustomResourceOptions = {}) {
    const { cluster, ...given } = args ?? {};
    const link = linkOf(cluster, `ClusterNode "${name}"`);
    const taken = (how: Taken): Inputs =>
      Object.fromEntries(Object.entries(link.args).filter(([key]) => TAKEN[key as keyof LocalClusterArgs] === how));
    const fromProgram = { ...withSecretLogins(given), fromCluster: taken("shown"), __cluster: taken("hidden") };
    // A cluster that goes takes its nodes with it, and no drain is waited for.
    const chosen = { deletedWith: cluster, ...options };
    const inputs: Inputs = {
      ...{ nodeName: undefined, address: undefined, role: undefined },
      ...fromProgram,
      __secrets: secretPaths(fromProgram),
      __clusterHostKeys: link.hostKeys,
      __identity: link.identity,
      __exactVersion: link.version,
      __defaultName: name,
      __mark: resourceHash(name, options),
      __replaceOnChanges: options.replaceOnChanges,
      __deletedWithCluster: chosen.deletedWith === cluster,
    };
    const forced = { additionalSecretOutputs: ["__identity", "__inputs"], deleteBeforeReplace: true };
    super("ClusterNode", name, inputs, mergeOptions(chosen, forced));
  }
}
