import { type CustomResourceOptions, type Input, type Inputs, mergeOptions, type Output } from "@pulumi/pulumi";
import { linkOf } from "./cluster-link.js";
import { DynamicResource } from "./dynamic-resource.js";
import type { LocalCluster } from "./local-cluster.js";
import type { NodeArgs } from "./node-args.js";
import { resourceMark } from "./project.js";

export interface ClusterNodeArgs extends NodeArgs {
  /** The cluster to join. A change replaces the node. */
  cluster: LocalCluster;
  /** Default: `worker`. A change replaces the node. */
  role?: Input<"worker" | "control-plane">;
}

/** One node of a `LocalCluster`, with a life of its own. Deleting it drains it first. */
export class ClusterNode extends DynamicResource {
  /** The name of its Node and of its host. */
  declare readonly nodeName: Output<string>;
  declare readonly address: Output<string>;
  declare readonly role: Output<"worker" | "control-plane">;

  constructor(name: string, args: ClusterNodeArgs, options: CustomResourceOptions = {}) {
    const { cluster, ...own } = args ?? {};
    const link = linkOf(cluster, `ClusterNode "${name}"`);
    const { nodeDefaults, registries, images, addons, workers, scheduleOnControlPlanes } = link.args;
    const { sources, timeoutSeconds, deleteOnFailure } = link.args;
    const { featureGates, extraArgs, kubeadmConfigPatches, componentPatches } = link.args;
    const inputs: Inputs = {
      ...{ nodeName: undefined, address: undefined, role: undefined },
      ...own,
      fromCluster: {
        nodeDefaults,
        registries,
        images,
        featureGates,
        extraArgs,
        kubeadmConfigPatches,
        componentPatches,
      },
      __cluster: { addons, workers, scheduleOnControlPlanes, sources, timeoutSeconds, deleteOnFailure },
      __identity: link.identity,
      __exactVersion: link.version,
      __defaultName: name,
      __mark: resourceMark(name, options),
      __replaceOnChanges: options.replaceOnChanges,
    };
    const forced = { additionalSecretOutputs: ["__identity", "__inputs"], deleteBeforeReplace: true };
    // A cluster that goes takes its nodes with it, and no drain is waited for.
    super("ClusterNode", name, inputs, mergeOptions({ deletedWith: cluster, ...options }, forced));
  }
}
