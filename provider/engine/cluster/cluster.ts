import type { Operation } from "../base/operation.js";
import type { Outbound } from "../base/outbound.js";
import type { Driver } from "../drivers/driver.js";
import type { DriverCluster, LocalImages } from "../drivers/factory.js";
import { factoryOf, openLocalImages } from "../drivers/index.js";
import { withOutbound } from "../sources/outbound.js";
import type { ClusterSpec } from "../spec/cluster.js";
import type { Identity } from "../spec/identity.js";
import type { KnownMachines } from "../spec/machine.js";
import { sourcesOf } from "../spec/sources.js";

/** One cluster, and the way to its hosts. */
export interface Cluster extends DriverCluster {
  readonly driver: Driver;
  readonly localImages: LocalImages;
  readonly outbound?: Outbound;
}

/** A cluster of machines needs an engine only when it names an image, so none is looked for before that. */
function localImagesOf(identity: Identity, { env }: Operation): LocalImages {
  let opened: Promise<LocalImages> | undefined;
  const open = (): Promise<LocalImages> => (opened ??= openLocalImages(identity, env));
  return {
    imageId: async (name) => (await open()).imageId(name),
    exportImage: async (name, signal) => (await open()).exportImage(name, signal),
  };
}

/** Reaches the place where the cluster was made. `knownMachines` is needed when its nodes are the user's machines. */
export async function openCluster(
  identity: Identity,
  version: string,
  spec: Pick<ClusterSpec, "sources" | "timeoutSeconds" | "proxy" | "trustedCaCertificates" | "nodeImage">,
  given: Operation,
  knownMachines: KnownMachines = { desired: [], others: [], hostKeys: {} },
): Promise<Cluster> {
  const { timeoutSeconds, nodeImage, proxy = identity.proxy } = spec;
  const operation = await withOutbound(given, { ...spec, proxy });
  const { outbound } = operation;
  const proxyAndCa = { proxy: proxy || undefined, authorities: outbound?.authorities };
  const fields = { identity, version, timeoutSeconds, nodeImage, proxyAndCa, sources: sourcesOf(operation) };
  return {
    ...fields,
    outbound,
    localImages: localImagesOf(identity, operation),
    driver: await (await factoryOf(identity.driver)).open(fields, knownMachines, operation),
  };
}

export const hasPodNetwork = ({ identity }: Cluster): boolean => identity.cni === "builtin";
