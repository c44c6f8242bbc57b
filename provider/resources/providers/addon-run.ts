// What this process has checked of a program's addons. Pulumi starts a provider for each preview and each update.
import { apisDefinedBy } from "../../engine/addons/charts/capabilities.js";
import { field, type Manifest } from "../../engine/addons/manifest.js";
import type { Owner } from "../../engine/addons/owner.js";
import type { ClusterMark } from "../../engine/addons/placement.js";
import type { Props } from "../provider.js";
import { objectsIn } from "./addon-secrets.js";
import { placementIn } from "./addon-target.js";

/** Which cluster an addon is for. One that is not made yet has no mark, and only a `LocalCluster` has a URN. */
interface Cluster {
  readonly urn?: unknown;
  readonly mark?: ClusterMark;
}

export interface Declaration extends Cluster {
  readonly objects: readonly Manifest[];
}

const programs = new Map<unknown, Map<string, Declaration>>();

/** By the marks that the program gives its addons. */
export function checkedAddons({ __channel }: Props): Map<string, Declaration> {
  const addons = programs.get(__channel) ?? new Map();
  programs.set(__channel, addons);
  return addons;
}

const urnIn = (news: Props): unknown => field(news, "__fromCluster.urn");

/** `news` are an addon's arguments, and `inputs` what they were rendered to. */
export const declarationOf = (news: Props, inputs: Props): Declaration => ({
  urn: urnIn(news),
  mark: placementIn(inputs),
  objects: Object.values(objectsIn(inputs)),
});

export function noteChecked(news: Props, inputs: Props): void {
  checkedAddons(news).set((news.__owner as Owner).id, declarationOf(news, inputs));
}

/** Two clusters that are yet to be made are taken for one, unless each is known to be a `LocalCluster` of its own. */
export function shareCluster(one: Cluster, other: Cluster): boolean {
  if (one.urn && other.urn) return one.urn === other.urn;
  const [a, b] = [one.mark, other.mark];
  if (!a || !b) return a === b;
  return a.clusterUid && b.clusterUid ? a.clusterUid === b.clusterUid : a.address === b.address;
}

/**
 * `group/v1` and `group/v1/Kind` for the CRDs that the other addons checked so far declare for an addon's cluster.
 * `news` are its arguments, and `mark` is its cluster's, if that is known.
 */
export function apisDeclaredByOthers(news: Props, mark: ClusterMark | undefined): string[] {
  const others = [...checkedAddons(news)].flatMap(([id, other]) =>
    id !== (news.__owner as Owner).id && shareCluster(other, { urn: urnIn(news), mark }) ? other.objects : [],
  );
  const apis = apisDefinedBy(others).flatMap((api) => [api.slice(0, api.lastIndexOf("/")), api]);
  return [...new Set(apis)].sort();
}
