import semver from "semver";
import { locateMounts } from "../drivers/docker/mount-sources.js";
import { identify } from "../node/images/identify.js";
import type { Operation } from "../base/operation.js";
import { bundledImageArchives } from "../sources/bundle/contents.js";
import { upgradePath } from "../sources/releases.js";
import { type Cluster, hasPodNetwork } from "./cluster.js";
import { dueFirewalls } from "./firewall/update.js";
import { wantedFirewalls } from "./firewall/desired.js";
import { observe } from "./observe.js";
import { type Facts, hasJoined, planeOf, versionOf } from "./planning/plan-input.js";
import type { Context } from "./steps/context.js";
import type { Wanted } from "./desired-state.js";

/** The facts that hold for a whole run. */
export type Premises = Omit<Facts, "observed" | "touched" | "hops" | "staleFirewalls">;

/** Looks up the folders and images that `wanted` names on the user's machine. */
export async function premisesOf(cluster: Cluster, wanted: Wanted, operation: Operation): Promise<Premises> {
  const { identity, driver, version, company, outbound } = cluster;
  const { projectDirectory } = operation;
  const nodes = wanted.nodes.map((node) => ({
    ...node,
    mounts: locateMounts(node.mounts, identity.engine, projectDirectory),
  }));
  const sources =
    nodes.length > 0 ? [...wanted.images, ...(await bundledImageArchives({ ...operation, outbound }))] : [];
  const images = await Promise.all(sources.map((source) => identify(source, driver, projectDirectory)));
  const onMachines = identity.machines ? "own" : identity.driver === "qemu" ? "virtual" : undefined;
  return {
    wanted: { ...wanted, nodes, images: sources },
    company,
    onMachines,
    firewalls: onMachines && (await wantedFirewalls(identity, wanted)),
    images,
    version,
    clusterId: identity.clusterId,
    needsNetwork: hasPodNetwork(cluster),
  };
}

/** All that a plan is made from. */
export async function factsNow(
  { cluster, api, signal, operation }: Context,
  premises: Premises,
  touched: ReadonlySet<string> = new Set(),
): Promise<Facts> {
  const observed = await observe(cluster, premises.wanted, api, signal);
  const joined = premises.wanted.scope === "cluster" ? observed.hosts.filter(hasJoined) : [];
  const [oldest = cluster.version] = semver.sort(joined.map(versionOf));
  // Versions that the nodes already have spare a download, and a look at the release site.
  const begun = joined.flatMap((host) => [planeOf(host), ...(host.record?.staged?.split(",") ?? [])]);
  const hops = await upgradePath(oldest, cluster.version, begun, cluster.sources, operation);
  const due = premises.firewalls && (await dueFirewalls(cluster, observed.hosts, premises.firewalls, signal));
  return { ...premises, observed, touched, hops, staleFirewalls: due?.map(({ host }) => host) };
}
