import { locateMounts } from "../hosts/docker/mount-sources.js";
import { identify } from "../images/identify.js";
import type { Operation } from "../operation.js";
import { type Cluster, hasPodNetwork } from "./cluster.js";
import type { Facts } from "./planning/situation.js";
import type { Wanted } from "./wanted.js";

/** The facts that hold for a whole run. */
export type Premises = Omit<Facts, "observed" | "touched">;

/** Looks up the folders and images that `wanted` names on the user's machine. */
export async function premisesOf(cluster: Cluster, wanted: Wanted, { projectDirectory }: Operation): Promise<Premises> {
  const { identity, driver, version } = cluster;
  const nodes = wanted.nodes.map((node) => ({
    ...node,
    mounts: locateMounts(node.mounts, identity.engine, projectDirectory),
  }));
  const sources = nodes.length > 0 ? wanted.images : [];
  const images = await Promise.all(sources.map((source) => identify(source, driver, projectDirectory)));
  return { wanted: { ...wanted, nodes }, images, version, needsNetwork: hasPodNetwork(cluster) };
}
