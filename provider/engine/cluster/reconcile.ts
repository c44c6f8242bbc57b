// The order of a cluster's work: its nodes, a snapshot, its addons, and its power state.
import { convergeClusterAddons } from "../addons/cluster-set.js";
import type { Operation } from "../base/operation.js";
import { traced } from "../base/trace.js";
import { userPath } from "../base/user-path.js";
import type { HostState } from "../drivers/driver.js";
import { factoryOf } from "../drivers/index.js";
import { hostPortRequests } from "../spec/cluster.js";
import { withAddonSession } from "./addon-session.js";
import { type Cluster, openCluster } from "./cluster.js";
import { type ConvergeOptions, converge } from "./converge.js";
import type { DeclaredCluster } from "./declared.js";
import { type DesiredState, desiredCluster } from "./desired-state.js";
import type { ClusterAddons } from "./inputs/addons.js";
import { powerDown } from "./power.js";
import { endpointWarning, registryWarning } from "./proxy-warnings.js";
import { restoreSnapshot } from "./snapshots/restore.js";
import type { NodeInfo } from "./state.js";

export interface AddonChange {
  readonly desired: ClusterAddons;
  /** Those that the cluster had. With them, only what differs is written. */
  readonly previous?: ClusterAddons;
}

type Task = (hosts: readonly HostState[], operation: Operation) => Promise<void>;

/** A cluster that is to be stopped or paused runs for as long as the changes take. */
export async function reconcile(
  declared: DeclaredCluster,
  addons: AddonChange,
  established: boolean,
  operation: Operation,
): Promise<NodeInfo[]> {
  const { identity, version, spec, knownMachines } = declared;
  const cluster = await openCluster(identity, version, spec, operation, knownMachines);
  await checkPorts(declared, operation);
  const desired = desiredCluster(spec, identity, established, operation.projectDirectory);
  const options = { deleteOnFailure: spec.deleteOnFailure };
  const applyAddons = addonsTask(cluster, declared, addons, desired);

  let hosts: HostState[];
  if (established) {
    hosts = await converge(cluster, desired, operation, options);
    await applyAddons(hosts, operation);
  } else if (spec.restoreFrom) {
    await converge(cluster, desired, operation, options);
    await restoreSnapshot(cluster, userPath(spec.restoreFrom, operation.projectDirectory), operation);
    hosts = await converge(cluster, desired, operation);
    await applyAddons(hosts, operation);
  } else {
    // In an empty cluster no webhook can stand in the addons' way, so they need not wait for the nodes.
    hosts = await convergeBeside(applyAddons, cluster, desired, operation, options);
  }

  if (spec.state !== "running") await powerDown(cluster, spec.state, operation);
  return hosts.map(({ name, role, addresses }) => ({ name, role, address: addresses[0] }));
}

/** Stops or pauses a cluster that needs no other change. */
export async function keepDown(declared: DeclaredCluster, operation: Operation): Promise<void> {
  const { identity, version, spec, knownMachines } = declared;
  if (spec.state === "running") return;
  await powerDown(await openCluster(identity, version, spec, operation, knownMachines), spec.state, operation);
}

async function checkPorts({ identity, spec }: DeclaredCluster, operation: Operation): Promise<void> {
  const requests = hostPortRequests(spec);
  if (requests.length === 0) return;
  await (await factoryOf(identity.driver)).checkPorts?.(requests, identity.name, identity, operation);
}

/** The task applies the addons, and warns of what will stand in the user's way. */
function addonsTask(cluster: Cluster, { spec }: DeclaredCluster, addons: AddonChange, desired: DesiredState): Task {
  const isWorthAsking = !desired.established || cluster.proxyAndCa.proxy;
  return async ([host], operation) => {
    const [ofRegistry] = await Promise.all([
      isWorthAsking && host ? registryWarning(cluster, host.name, desired.registryConfig, operation) : undefined,
      spec.kubernetes &&
        withAddonSession(cluster, spec, operation, (session) =>
          traced(operation, "addons", () => convergeClusterAddons(session, addons.desired, addons.previous)),
        ),
    ]);
    const ofEndpoint = endpointWarning(cluster.identity, operation.env);
    for (const warning of [ofRegistry, ofEndpoint]) if (warning) operation.warn(warning);
  };
}

/** Starts `task` when no step is left, beside the wait for nodes and DNS. It is ended if that wait fails. */
async function convergeBeside(
  task: Task,
  cluster: Cluster,
  desired: DesiredState,
  operation: Operation,
  options: ConvergeOptions,
): Promise<HostState[]> {
  const failed = new AbortController();
  let running: Promise<void> | undefined;
  let ended: Promise<unknown> | undefined;
  function onApplied(hosts: readonly HostState[]): void {
    running = task(hosts, { ...operation, signal: AbortSignal.any([operation.signal, failed.signal]) });
    // Its failure is reported after the wait, unless that fails too.
    ended = Promise.allSettled([running]);
  }
  try {
    const hosts = await converge(cluster, desired, operation, { ...options, onApplied });
    await running;
    return hosts;
  } catch (error) {
    failed.abort(error);
    await ended;
    throw error;
  }
}
