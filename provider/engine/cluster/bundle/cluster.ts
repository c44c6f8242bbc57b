// Downloads what one cluster needs into a bundle.

import type { z } from "zod";
import { renderClusterAddons } from "../../addons/cluster-set.js";
import { imagesIn } from "../../addons/workload-images.js";
import type { Operation } from "../../base/operation.js";
import { containsUnknown, valueAt } from "../../base/unknown.js";
import { downloadPrograms } from "../../control-plane/programs.js";
import { factoryOf } from "../../drivers/index.js";
import { identify } from "../../node/images/identify.js";
import {
  MACHINE_PACKAGES,
  NODE_IMAGE_PACKAGES,
  PACKAGED_CONTAINERD,
  RUNTIME_PACKAGES,
  VIRTUAL_IP_PACKAGES,
} from "../../node/packages.js";
import { downloadBinaries } from "../../node/release.js";
import { RUNTIMES } from "../../node/runtimes/index.js";
import { itemAt } from "../../sources/bundle/item.js";
import { recordContent } from "../../sources/bundle/recording.js";
import { downloadImage, downloadImages } from "../../sources/images.js";
import { withOutbound } from "../../sources/outbound.js";
import { type Architecture, channelUrl, type Release, resolveVersion } from "../../sources/releases.js";
import { addonSet } from "../../spec/addon-set.js";
import { DRIVER_NAMES, hasNodes } from "../../spec/drivers.js";
import { images as imageList, imageReference } from "../../spec/images.js";
import { section } from "../../spec/properties.js";
import { proxySchema, trustedCaCertificates } from "../../spec/proxy.js";
import { RUNTIME_NAMES, runtimeOptionsSchema } from "../../spec/runtime.js";
import { oneOf } from "../../spec/scalars.js";
import { sourcesOf, sourcesSchema } from "../../spec/sources.js";
import { parse } from "../../spec/validate.js";
import { isExact, kubernetesVersion, minorsBetween } from "../../spec/version.js";
import { kubeadmImages } from "./kubeadm-images.js";
import type { PreviewedCluster } from "./request.js";

/** What is left to download once for all the clusters. */
export interface ClusterNeeds {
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
    operation.warn(
      `The argument ${key} of the cluster "${name}" is secret or not known in a preview, so the bundle is downloaded without it.`,
    );
    return [];
  });
  return withOutbound(operation, parse(outboundSchema, Object.fromEntries(shown)));
}

/** The version, and those that an upgrade to it passes through. */
async function versionsOf({ name, args, version, present }: PreviewedCluster, operation: Operation): Promise<string[]> {
  if (isHidden(version))
    throw new Error(
      `kubernetesVersion: the version of the cluster "${name}" is secret or not known in a preview. Set it to a plain string, such as "1.34".`,
    );
  const sources = sourcesOf(operation);
  const asked = kubernetesVersion.safeParse(args.kubernetesVersion).data;
  const exact = version ?? (await resolveVersion(asked ?? "stable", sources, operation));
  // The stack may have pinned an older patch than today's, and a new stack offline must get the same.
  if (asked && !isExact(asked))
    await recordContent(itemAt(channelUrl(asked, sources), operation), `v${exact}`, operation);
  const between = present && isExact(present) ? minorsBetween(present, exact) : [];
  return [...(await Promise.all(between.map((minor) => resolveVersion(minor, sources, operation)))), exact];
}

/**
 * Downloads what a cluster needs, by the calls that `up` makes, which puts it in the bundle.
 * `listed` are kubeadm's images. Returns what its nodes would fetch for themselves.
 */
async function downloadRelease(
  release: Release,
  listed: string[],
  args: PreviewedCluster["args"],
  operation: Operation,
): Promise<Pick<ClusterNeeds, "packages" | "images">> {
  await downloadBinaries(release, operation);
  await downloadImages(listed, release, operation);
  const given = <T>(schema: z.ZodType<T>, ...path: string[]): T | undefined =>
    schema.safeParse(valueAt(args, path)).data;
  const driver = oneOf(DRIVER_NAMES).safeParse(args.__driver ?? args.driver).data;
  const [nodeImage, etcd] = [given(imageReference, "nodeImage"), given(imageReference, "etcd", "image")];
  await (await factoryOf(driver)).downloadHostImage?.(release, operation);
  if (nodeImage) await downloadImage(nodeImage, release, operation);

  const name = given(oneOf(RUNTIME_NAMES), "containerRuntime") ?? "containerd";
  // The node image has this one, whichever the cluster asks for.
  await RUNTIMES.containerd.download(undefined, release, operation);
  await RUNTIMES[name].download(given(runtimeOptionsSchema, "runtimeOptions")?.version, release, operation);
  const lists = [MACHINE_PACKAGES, VIRTUAL_IP_PACKAGES, PACKAGED_CONTAINERD, RUNTIME_PACKAGES[name]];
  return { packages: [...NODE_IMAGE_PACKAGES, ...lists.flatMap(({ debian }) => debian)], images: etcd ? [etcd] : [] };
}

export async function downloadCluster(
  cluster: PreviewedCluster,
  { architecture, printed }: { architecture: Architecture; printed?: string },
  operation: Operation,
): Promise<ClusterNeeds> {
  const { name, args } = cluster;
  const versions = await versionsOf(cluster, operation);
  if (!hasNodes(args.__driver ?? args.driver)) {
    for (const version of versions)
      await downloadPrograms({ version, architecture, sources: sourcesOf(operation) }, operation);
    return { versions, packages: [], images: [], local: [] };
  }
  const addons = containsUnknown(args.addons) ? undefined : addonSet.safeParse(args.addons ?? undefined).data;
  if (!addons)
    operation.warn(
      `The addons of the cluster "${name}" are secret or not known in a preview, so the bundle lacks their images. Add those with --image.`,
    );

  const [packages, images]: [string[], string[]] = [[], []];
  for (const version of versions) {
    operation.status(`downloading Kubernetes ${version} for ${architecture}`);
    const release = { version, architecture, sources: sourcesOf(operation) };
    const listed = await kubeadmImages(release, printed, operation);
    const needs = await downloadRelease(release, listed, args, operation);
    packages.push(...needs.packages);
    images.push(...needs.images, ...imagesIn(await renderClusterAddons(addons ?? {}, version)));
  }

  const noEngine = { imageId: async () => undefined };
  const own = (imageList.safeParse(args.images).data ?? []).map((each) =>
    identify(each, noEngine, operation.projectDirectory),
  );
  return { versions, packages, images, local: (await Promise.all(own)).flatMap(({ names }) => names) };
}
