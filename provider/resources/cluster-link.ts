import type { Input, Output } from "@pulumi/pulumi";

/**
 * What nodes and addons take from their cluster. An ordinary edit of the cluster leaves all of it known
 * in a preview; creating or replacing the cluster does not.
 */
export interface ClusterLink {
  readonly clusterId: Output<string>;
  /** A secret. */
  readonly kubeconfig: Output<string>;
  /** The exact version that the program asks for, such as `1.34.3`. */
  readonly kubernetesVersion: Output<string>;
  /** The cluster's identity record, a secret. */
  readonly identity: Output<unknown>;
  /** The cluster's own arguments of these names, as the user wrote them. */
  readonly settings: Readonly<Record<"sources" | "timeoutSeconds" | "addons", Input<unknown>>>;
}

/** The key of a `LocalCluster`'s link. A symbol keeps it out of stack outputs. */
export const LINK: unique symbol = Symbol.for("pulumi-localcluster.link");

export interface Linked {
  readonly [LINK]: ClusterLink;
}
