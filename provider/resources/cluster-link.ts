import { type Input, type Output, RunError } from "@pulumi/pulumi";
import type { Identity } from "../engine/index.js";
import type { LocalClusterArgs } from "./cluster-args.js";

/**
 * What nodes and addons take from their cluster. An ordinary edit of the cluster leaves all of it known
 * in a preview; creating or replacing the cluster does not.
 */
export interface ClusterLink {
  /** A secret, as is the kubeconfig. Both arrive once the cluster is up. */
  readonly identity: Output<Identity>;
  readonly kubeconfig: Output<string>;
  /** The exact version that the program asks for, such as `1.34.3`. */
  readonly version: Input<string>;
  /** As the user wrote them. */
  readonly args: LocalClusterArgs;
  /** The pinned keys of its machines. An edit does make these unknown, so nothing may be compared by them. */
  readonly hostKeys?: Output<unknown>;
}

/** The key of a `LocalCluster`'s link. A symbol keeps it out of stack outputs. */
export const LINK: unique symbol = Symbol.for("pulumi-localcluster.link");

/** The link of a resource's `cluster` argument. */
export function linkOf(cluster: unknown, resource: string): ClusterLink {
  const link = (cluster as { [LINK]?: ClusterLink } | null | undefined)?.[LINK];
  // An Output answers to every property, but not with a plain object.
  if (link && Object.getPrototypeOf(link) === Object.prototype) return link;
  throw new RunError(`${resource}: cluster: must be the LocalCluster itself, as in { cluster }.`);
}
