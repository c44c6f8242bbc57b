// The objects of a cluster's `addons`. They are rendered whenever they are needed, and the state has an outline.
import { outlineClusterAddons, renderClusterAddons } from "../../engine/addons/cluster-set.js";
import type { Manifests } from "../../engine/addons/manifest.js";
import { fingerprint } from "../../engine/base/fingerprint.js";
import { isRecord, UNKNOWN } from "../../engine/base/unknown.js";
import { asSecret } from "../envelope.js";
import type { Props } from "../provider.js";
import { orDefault } from "./cluster-version.js";
import { partOf } from "./environment.js";

/** Nothing while the addons are unknown. */
export async function addonsOf(inputs: Props): Promise<Record<string, Manifests> | undefined> {
  const addons = partOf(inputs, "addons")?.addons;
  return addons && renderClusterAddons(addons, orDefault(String(inputs.__exactVersion)));
}

/** `__addons` differs for any change of the objects, as after an upgrade of this package. */
export async function addonInputs(inputs: Props): Promise<Props> {
  const objects = await addonsOf(inputs);
  if (!objects) return { addonOutline: UNKNOWN };
  const outline = await outlineClusterAddons(objects, orDefault(String(inputs.__exactVersion)));
  const isSecret = (inputs.__secrets as string[][]).some(([key]) => key === "addons");
  const guarded = (value: unknown): unknown => (isSecret ? asSecret(value) : value);
  return { addonOutline: guarded(outline), __addons: guarded(fingerprint(objects)) };
}

/** Release 0.1 stored the objects whole. */
export async function withOutline({ addonObjects, ...inputs }: Props): Promise<Props> {
  if (!isRecord(addonObjects)) return inputs;
  const objects = addonObjects as Record<string, Manifests>;
  const addonOutline = await outlineClusterAddons(objects, String(inputs.__exactVersion));
  return { ...inputs, addonOutline, __addons: fingerprint(objects) };
}
