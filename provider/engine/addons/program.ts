// The other addons that a caller applies in the same run. Objects move between them, and one's CRDs serve another.
import type { Operation } from "../base/operation.js";
import { apisDefinedBy } from "./charts/capabilities.js";
import type { Manifest } from "./manifest.js";
import type { OtherAddons } from "./owner.js";
import type { ClusterId } from "./placement.js";

/** One that is not made yet has no id, and only a linked cluster has a name. */
interface ClusterReference {
  readonly name?: string;
  readonly id?: ClusterId;
}

export interface Declaration {
  readonly name: string;
  readonly cluster: ClusterReference;
  readonly objects: readonly Manifest[];
}

/** Both leave out the addon that asks. */
export interface Program {
  /** The addons that have been rendered so far. */
  rendered(): readonly Declaration[];
  /** All of them, which may take a rendering of each. Those whose arguments are not known yet are `pending`. */
  all(): Promise<{ declared: readonly Declaration[]; pending: readonly string[] }>;
}

export interface AddonOperation extends Operation {
  /** Without it, the addon takes itself for the only one. */
  readonly program?: Program;
}

/** Two clusters that are yet to be made are taken for one, unless each has a name of its own. */
function areSame(one: ClusterReference, other: ClusterReference): boolean {
  if (one.name && other.name) return one.name === other.name;
  const [a, b] = [one.id, other.id];
  if (!a || !b) return a === b;
  return a.clusterUid && b.clusterUid ? a.clusterUid === b.clusterUid : a.address === b.address;
}

export async function othersOn(cluster: ClusterReference, program: Program): Promise<OtherAddons> {
  const { declared, pending } = await program.all();
  return { declared: declared.filter((other) => areSame(other.cluster, cluster)), pending };
}

/** `group/v1` and `group/v1/Kind` for the CRDs that the addons rendered so far declare for a cluster. */
export function apisDeclaredFor(cluster: ClusterReference, program: Program | undefined): string[] {
  const objects = (program?.rendered() ?? []).flatMap((other) =>
    areSame(other.cluster, cluster) ? other.objects : [],
  );
  const apis = apisDefinedBy(objects).flatMap((api) => [api.slice(0, api.lastIndexOf("/")), api]);
  return [...new Set(apis)].sort();
}
