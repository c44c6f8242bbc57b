// An addon downloads as its cluster does. None of these settings is stored, so a change of them changes no addon.
import { isUrl } from "../../engine/addons/manifests/files.js";
import type { Rendered } from "../../engine/addons/render.js";
import type { AddonSpec } from "../../engine/addons/spec.js";
import { alwaysPulledIn, imagesIn } from "../../engine/addons/workload-images.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown } from "../../engine/base/unknown.js";
import { isRecording, note } from "../../engine/sources/bundle/recording.js";
import { withOutbound } from "../../engine/sources/outbound.js";
import { proxySchema, trustedCaCertificates } from "../../engine/spec/proxy.js";
import { sourcesSchema } from "../../engine/spec/sources.js";
import type { Props } from "../provider.js";

const known = (value: unknown): unknown => (containsUnknown(value) ? undefined : value);

/** The cluster reports its own bad settings. One that is yet to be made will pin the environment's proxy. */
export const withClusterOutbound = (operation: Operation, fromCluster: Props): Promise<Operation> =>
  withOutbound(operation, {
    proxy: proxySchema.safeParse(known(fromCluster.proxy ?? fromCluster.pinnedProxy)).data,
    trustedCaCertificates: trustedCaCertificates.safeParse(known(fromCluster.trustedCaCertificates)).data,
    sources: sourcesSchema.safeParse(known(fromCluster.sources)).data,
  });

/** Whether it has downloads to make, by a way that the preview does not know yet. */
export const awaitsOutbound = ({ chart, files = [] }: AddonSpec, fromCluster: Props): boolean =>
  (chart !== undefined || files.some(isUrl)) &&
  containsUnknown([fromCluster.proxy, fromCluster.trustedCaCertificates, fromCluster.sources]);

/** Tells `localcluster bundle` what the addon's pods run. */
export async function noteForBundle(name: string, rendered: Rendered | undefined, operation: Operation): Promise<void> {
  if (!isRecording(operation)) return;
  const warn = (problem: string): Promise<void> => note({ warning: `Addon "${name}" ${problem}` }, operation);
  if (!rendered) return warn("depends on values that a preview cannot know, so the bundle lacks what it needs.");
  const objects = [rendered.objects, rendered.hooks];
  await note({ images: imagesIn(objects) }, operation);
  for (const image of alwaysPulledIn(objects)) {
    await warn(`pulls ${image} at every start, which fails offline. Set its imagePullPolicy to IfNotPresent.`);
  }
}
