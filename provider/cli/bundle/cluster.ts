// Downloads one cluster's share of a bundle.
import { renderClusterAddons } from "../../engine/addons/cluster-set.js";
import { imagesIn } from "../../engine/addons/workload-images.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown } from "../../engine/base/unknown.js";
import { downloadClusterNeeds } from "../../engine/cluster/bundle/downloads.js";
import { kubeadmImages } from "../../engine/cluster/bundle/kubeadm-images.js";
import { identify } from "../../engine/node/images/identify.js";
import { itemAt } from "../../engine/sources/bundle/item.js";
import { recordContent } from "../../engine/sources/bundle/recording.js";
import { withOutbound } from "../../engine/sources/outbound.js";
import { type Architecture, channelUrl, resolveVersion } from "../../engine/sources/releases.js";
import { addonSet } from "../../engine/spec/addon-set.js";
import { images as imageList } from "../../engine/spec/images.js";
import { section } from "../../engine/spec/properties.js";
import { proxySchema, trustedCaCertificates } from "../../engine/spec/proxy.js";
import { sourcesOf, sourcesSchema } from "../../engine/spec/sources.js";
import { parse } from "../../engine/spec/validate.js";
import { isExact, kubernetesVersion, minorsBetween } from "../../engine/spec/version.js";
import type { PreviewedCluster } from "./program.js";

export interface Share {
  readonly versions: readonly string[];
  readonly packages: readonly string[];
  readonly images: readonly string[];
  /** The images that the cluster gets from this machine. */
  readonly local: readonly string[];
}

const isHidden = (value: unknown): boolean =>
  containsUnknown(value) || JSON.stringify(value ?? "").includes('"[secret]"');

const outboundSchema = section({ proxy: proxySchema, trustedCaCertificates, sources: sourcesSchema });

/** Pulumi shows no secret in a preview, so for such a setting the environment's must do. */
export function outboundOf({ name, args }: PreviewedCluster, operation: Operation): Promise<Operation> {
  const shown = ["proxy", "trustedCaCertificates", "sources"].flatMap((key) => {
    if (!isHidden(args[key])) return [[key, args[key]]];
    operation.warn(`The ${key} of "${name}" is secret or not yet known, so the environment's is used.`);
    return [];
  });
  return withOutbound(operation, parse(outboundSchema, Object.fromEntries(shown)));
}

/** The version, and those that an upgrade to it passes through. */
async function versionsOf({ name, args, version, present }: PreviewedCluster, operation: Operation): Promise<string[]> {
  if (isHidden(version))
    throw new Error(`kubernetesVersion: that of "${name}" is secret or not yet known. Write it out.`);
  const sources = sourcesOf(operation);
  const asked = kubernetesVersion.safeParse(args.kubernetesVersion).data;
  const exact = version ?? (await resolveVersion(asked ?? "stable", sources, operation));
  // The stack may have pinned an older patch than today's, and a new stack offline must get the same.
  if (asked && !isExact(asked))
    await recordContent(itemAt(channelUrl(asked, sources), operation), `v${exact}`, operation);
  const between = present && isExact(present) ? minorsBetween(present, exact) : [];
  return [...(await Promise.all(between.map((minor) => resolveVersion(minor, sources, operation)))), exact];
}

export async function downloadShare(
  cluster: PreviewedCluster,
  { architecture, printed }: { architecture: Architecture; printed?: string },
  operation: Operation,
): Promise<Share> {
  const { name, args } = cluster;
  const versions = await versionsOf(cluster, operation);
  const addons = containsUnknown(args.addons) ? undefined : addonSet.safeParse(args.addons ?? undefined).data;
  if (!addons) operation.warn(`The addons of "${name}" are secret or not yet known, so their images are left out.`);

  const [packages, images]: [string[], string[]] = [[], []];
  for (const version of versions) {
    operation.status(`downloading Kubernetes ${version} for ${architecture}`);
    const release = { version, architecture, sources: sourcesOf(operation) };
    const listed = await kubeadmImages(release, printed, operation);
    const needs = await downloadClusterNeeds({ release, kubeadmImages: listed, args }, operation);
    packages.push(...needs.packages);
    images.push(...needs.images, ...imagesIn(await renderClusterAddons(addons ?? {}, version)));
  }

  const noEngine = { imageId: async () => undefined };
  const own = (imageList.safeParse(args.images).data ?? []).map((each) =>
    identify(each, noEngine, operation.projectDirectory),
  );
  return { versions, packages, images, local: (await Promise.all(own)).flatMap(({ names }) => names) };
}
