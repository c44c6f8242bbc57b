import type { Driver } from "../drivers/driver.js";
import type { Reach } from "../spec/machine.js";
import { type SiteCluster, siteOf } from "../drivers/factory.js";
import type { Identity } from "../spec/identity.js";
import type { Operation } from "../base/operation.js";
import type { Outbound } from "../base/outbound.js";
import { withOutbound } from "../sources/outbound.js";
import type { ClusterSpec } from "../spec/cluster.js";
import { sourcesOf } from "../spec/sources.js";

/** One cluster, and the way to its hosts. */
export interface Cluster extends SiteCluster {
  readonly driver: Driver;
  readonly outbound?: Outbound;
}

/** Reaches the place where the cluster was made. `reach` is needed when its nodes are the user's machines. */
export async function openCluster(
  identity: Identity,
  version: string,
  spec: Pick<ClusterSpec, "sources" | "timeoutSeconds" | "proxy" | "trustedCaCertificates" | "nodeImage">,
  given: Operation,
  reach: Reach = { wanted: [], others: [], hostKeys: {} },
): Promise<Cluster> {
  const { timeoutSeconds, nodeImage, proxy = identity.proxy } = spec;
  const operation = await withOutbound(given, { ...spec, proxy });
  const { outbound } = operation;
  const company = { proxy: proxy || undefined, authorities: outbound?.authorities };
  const fields = { identity, version, timeoutSeconds, nodeImage, company, sources: sourcesOf(operation) };
  return { ...fields, outbound, driver: await (await siteOf(identity.driver)).open(fields, reach, operation) };
}

export const hasPodNetwork = ({ identity }: Cluster): boolean => identity.cni === "builtin";
