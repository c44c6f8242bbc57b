// What only the program knows, and a preview needs in order to weigh the cluster's refusals. None of it is stored.
import { type CustomResourceOptions, Output } from "@pulumi/pulumi";

export interface PreviewFacts {
  /** Where the program tells of its other addons. It is not that of an update, which may be running too. */
  readonly channel: string;
  /** Other resources come before the addon, and may make what it needs. */
  readonly hasDependencies: boolean;
  /** An output of its `LocalCluster`, unknown while that is about to change. */
  readonly clusterNodes?: unknown;
}

const holdsOutput = (value: unknown, seen = new Set<unknown>()): boolean => {
  if (Output.isInstance(value) || value instanceof Promise) return true;
  if (typeof value !== "object" || value === null || seen.has(value)) return false;
  return Object.values(value).some((child) => holdsOutput(child, seen.add(value)));
};

/** A parent's `dependsOn` holds for its children, and cannot be read. */
export const hasDependencies = (args: object, { dependsOn, parent }: CustomResourceOptions): boolean =>
  [dependsOn ?? []].flat().length > 0 || parent !== undefined || holdsOutput(args);
