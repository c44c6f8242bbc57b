import type { Operation } from "../base/operation.js";
import type { Outbound } from "../base/outbound.js";
import type { Driver } from "../drivers/driver.js";
import type { DriverCluster } from "../drivers/factory.js";
import { factoryOf } from "../drivers/index.js";
import { withOutbound } from "../sources/outbound.js";
import type { ClusterSpec } from "../spec/cluster.js";
import type { Identity } from "../spec/identity.js";
import type { KnownMachines } from "../spec/machine.js";
import { sourcesOf } from "../spec/sources.js";

/** One cluster, and the way to its hosts. */
export interface Cluster extends DriverCluster {
  readonly driver: Driver;
  readonly outbound?: Outbound;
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
    driver: await (await factoryOf(identity.driver)).open(fields, knownMachines, operation),
  };
}

export const hasPodNetwork = ({ identity }: Cluster): boolean => identity.cni === "builtin";
