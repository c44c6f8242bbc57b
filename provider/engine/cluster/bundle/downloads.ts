import type { z } from "zod";
import type { Operation } from "../../base/operation.js";
import { valueAt } from "../../base/unknown.js";
import { factoryOf } from "../../drivers/index.js";
import { MACHINE_PACKAGES, NODE_IMAGE_PACKAGES, RUNTIME_PACKAGES, VIRTUAL_IP_PACKAGES } from "../../node/packages.js";
import { downloadBinaries } from "../../node/release.js";
import { RUNTIMES } from "../../node/runtimes/index.js";
import { downloadImage, downloadImages } from "../../sources/images.js";
import type { Release } from "../../sources/releases.js";
import { DRIVER_NAMES } from "../../spec/drivers.js";
import { imageReference } from "../../spec/images.js";
import { RUNTIME_NAMES, runtimeOptionsSchema } from "../../spec/runtime.js";
import { oneOf } from "../../spec/scalars.js";

/** The containerd of the distributions that bundles serve is this or later. */
const OLDEST_PACKAGED = "1.7.0";

export interface BundledCluster {
  readonly release: Release;
  /** What `kubeadm config images list` prints for it. */
  readonly kubeadmImages: string[];
  /** As a preview shows them: a secret is "[secret]". Empty when there is no program. */
  readonly args: Readonly<Record<string, unknown>>;
}

/**
 * Downloads what a cluster needs, by the calls that `up` makes, which puts it in the bundle.
 * Returns what its nodes would fetch for themselves.
 */
export async function downloadRelease(
  { release, kubeadmImages, args }: BundledCluster,
  operation: Operation,
): Promise<{ packages: readonly string[]; images: readonly string[] }> {
  await downloadBinaries(release, operation);
  await downloadImages(kubeadmImages, release, operation);
  const given = <T>(schema: z.ZodType<T>, ...path: string[]): T | undefined =>
    schema.safeParse(valueAt(args, path)).data;
  const driver = oneOf(DRIVER_NAMES).safeParse(args.__driver ?? args.driver).data;
  const [nodeImage, etcd] = [given(imageReference, "nodeImage"), given(imageReference, "etcd", "image")];
  await (await factoryOf(driver)).downloadHostImage?.(release, operation);
  if (nodeImage) await downloadImage(nodeImage, release, operation);

  const name = given(oneOf(RUNTIME_NAMES), "containerRuntime") ?? "containerd";
  const [runtime, version] = [RUNTIMES[name], given(runtimeOptionsSchema, "runtimeOptions")?.version];
  if (version || runtime.needsDownload(OLDEST_PACKAGED, release.version))
    await runtime.download(version, release, operation);
  const lists = [MACHINE_PACKAGES, VIRTUAL_IP_PACKAGES, RUNTIME_PACKAGES[name]];
  return { packages: [...NODE_IMAGE_PACKAGES, ...lists.flatMap(({ debian }) => debian)], images: etcd ? [etcd] : [] };
}
