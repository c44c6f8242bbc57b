// A `LocalCluster` as a whole: its nodes, then its addons, then its power state.
import { clusterAddonDrift, convergeClusterAddons } from "../addons/cluster-set.js";
import { type Session, withSession } from "../addons/live/session.js";
import type { Manifests } from "../addons/manifest.js";
import type { Operation } from "../base/operation.js";
import { traced } from "../base/trace.js";
import { userPath } from "../base/user-path.js";
import type { HostState } from "../drivers/driver.js";
import { factoryOf } from "../drivers/index.js";
import { readContext } from "../kubernetes/kubeconfig.js";
import { type ClusterSpec, hostPortRequests } from "../spec/cluster.js";
import type { Identity } from "../spec/identity.js";
import type { KnownMachines } from "../spec/machine.js";
import type { Role } from "../spec/node.js";
import { type Cluster, hasPodNetwork, openCluster } from "./cluster.js";
import { converge } from "./converge.js";
import { type DesiredState, desiredCluster } from "./desired-state.js";
import { problemsOf } from "./inspect.js";
import { kubeconfigOf } from "./lifecycle.js";
import { powerDown } from "./power.js";
import { endpointWarning, registryWarning } from "./proxy-warnings.js";
import { restoreSnapshot } from "./snapshots/restore.js";

export interface DeclaredCluster {
  readonly identity: Identity;
  readonly version: string;
  readonly spec: ClusterSpec;
  /** The objects of each addon in the cluster's own set. */
  readonly addons: Record<string, Manifests>;
  /** Those that it had. With them, only what differs is written. */
  readonly previousAddons?: Record<string, Manifests>;
  readonly knownMachines: KnownMachines;
}

const open = ({ identity, version, spec, knownMachines }: DeclaredCluster, operation: Operation): Promise<Cluster> =>
  openCluster(identity, version, spec, operation, knownMachines);

function inSession<T>(
  cluster: Cluster,
  { networking }: ClusterSpec,
  operation: Operation,
  task: (session: Session) => Promise<T>,
): Promise<T> {
  const { identity, timeoutSeconds } = cluster;
  // Pods cannot work before the network that a later `Addon` brings.
  const skipAwait = !hasPodNetwork(cluster) || networking.kubeProxyMode === "none";
  const context = readContext(kubeconfigOf(identity), undefined, operation.projectDirectory);
  return withSession(context, { timeoutSeconds, skipAwait }, operation, task);
}

/** Applies the addons, and warns of what will stand in the user's way. */
async function addFinishings(
  cluster: Cluster,
  { identity, spec, addons, previousAddons }: DeclaredCluster,
  { established, registryConfig }: DesiredState,
  node: string | undefined,
  operation: Operation,
): Promise<void> {
  const isWorthAsking = !established || cluster.proxyAndCa.proxy;
  const [ofRegistry] = await Promise.all([
    isWorthAsking && node ? registryWarning(cluster, node, registryConfig, operation) : undefined,
    spec.kubernetes &&
      inSession(cluster, spec, operation, (session) =>
        traced(operation, "addons", () => convergeClusterAddons(session, addons, previousAddons)),
      ),
  ]);
  for (const warning of [ofRegistry, endpointWarning(identity, operation.env)]) if (warning) operation.warn(warning);
}

/** A cluster that is to be stopped or paused runs for as long as the changes take. */
export async function reconcile(
  whole: DeclaredCluster,
  established: boolean,
  operation: Operation,
): Promise<{ name: string; role: Role; address: string }[]> {
  const { identity, spec } = whole;
  const cluster = await open(whole, operation);
  const claims = hostPortRequests(spec);
  if (claims.length > 0)
    await (await factoryOf(identity.driver)).checkPorts?.(claims, identity.name, identity, operation);
  const desired = desiredCluster(spec, identity, established, operation.projectDirectory);
  const failed = new AbortController();
  const beside = { ...operation, signal: AbortSignal.any([operation.signal, failed.signal]) };
  let finishing: Promise<void> | undefined;
  const finish = (own: readonly HostState[]): Promise<void> =>
    (finishing ??= addFinishings(cluster, whole, desired, own[0]?.name, beside));

  // In an empty cluster no webhook can stand in the addons' way, so they need not wait for the nodes.
  const isEmpty = !established && !spec.restoreFrom;
  const onSettled = (own: readonly HostState[]): void => void (isEmpty && finish(own).catch(() => undefined));
  let hosts = await converge(cluster, desired, operation, { deleteOnFailure: spec.deleteOnFailure, onSettled }).catch(
    async (error: unknown) => {
      failed.abort(error);
      await finishing?.catch(() => undefined);
      throw error;
    },
  );
  if (spec.restoreFrom && !established) {
    await restoreSnapshot(cluster, userPath(spec.restoreFrom, operation.projectDirectory), operation);
    hosts = await converge(cluster, desired, operation);
  }
  await finish(hosts);
  if (spec.state !== "running") await powerDown(cluster, spec.state, operation);
  return hosts.map(({ name, role, addresses }) => ({ name, role, address: addresses[0] }));
}

/** Stops or pauses a cluster that needs no other change. */
export async function keepDown(whole: DeclaredCluster, operation: Operation): Promise<void> {
  if (whole.spec.state !== "running") await powerDown(await open(whole, operation), whole.spec.state, operation);
}

export async function driftOfCluster(
  whole: DeclaredCluster,
  established: boolean,
  operation: Operation,
): Promise<string[]> {
  const { identity, spec, addons } = whole;
  const cluster = await open(whole, operation);
  const problems = await problemsOf(
    cluster,
    desiredCluster(spec, identity, established, operation.projectDirectory),
    spec.state,
    operation,
  );
  if (problems.length > 0 || spec.state !== "running" || !spec.kubernetes) return problems;
  return inSession(cluster, spec, operation, (session) => clusterAddonDrift(session, addons));
}
