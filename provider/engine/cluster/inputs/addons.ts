// The objects of a cluster's `addons`. They are rendered whenever they are needed, and never stored.
import { outlineClusterAddons, renderClusterAddons } from "../../addons/cluster-set.js";
import type { Manifests } from "../../addons/manifest.js";
import { fingerprint } from "../../base/fingerprint.js";
import { orDefault } from "../../sources/desired-version.js";
import type { ClusterInputs } from "../state.js";
import { partOf } from "./known.js";

/** By the addon's name. */
export type ClusterAddons = Record<string, Manifests>;

export interface AddonsOutline {
  readonly outline: Record<string, object>;
  /** It differs for any change of the objects, as after an upgrade of this package. */
  readonly hash: string;
}

/** Nothing while the addons are unknown. */
export async function addonsOf({ args, version }: ClusterInputs): Promise<ClusterAddons | undefined> {
  const addons = partOf(args, "addons")?.addons;
  return addons && renderClusterAddons(addons, orDefault(version));
}

export const outlineAddons = async (objects: ClusterAddons, version: string): Promise<AddonsOutline> => ({
  outline: await outlineClusterAddons(objects, orDefault(version)),
  hash: fingerprint(objects),
});
