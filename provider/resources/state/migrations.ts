// All that is done to what earlier releases stored. A resource's file gives the migrations of its outputs to
// `outputsSchema`. Inputs carry no version, so they are recognised by their keys, in a provider's `migrated`.
import { addons, type ClusterAddons, clusterArgs, isRecord } from "../../engine/index.js";
import type { Props } from "../provider.js";
import { readInputs as readAddon } from "./addon.js";

/** A `LocalCluster`'s inputs. Release 0.1 stored its addons' objects in full, where there is now an outline. */
export async function withAddonOutline({ addonObjects, ...inputs }: Props): Promise<Props> {
  if (!isRecord(addonObjects)) return inputs;
  const { outline, hash } = await clusterArgs.outlineAddons(
    addonObjects as ClusterAddons,
    String(inputs.__exactVersion),
  );
  return { ...inputs, addonOutline: outline, __addons: hash };
}

/**
 * An `Addon`'s inputs or outputs, for comparing. Release 0.1 stored each CRD's schema in full, where there is now a
 * summary. What else it did not store can be found only with the cluster, which engine/addons/migration/ does.
 */
export async function withSchemaSummaries(props: Props): Promise<Props> {
  return isRecord(props.objects) ? { ...props, objects: await addons.comparableObjects(readAddon(props)) } : props;
}
