// Keeps a listed node, and its name, when the program reaches its machine in another way.
import { lookup } from "node:dns/promises";
import { codeOf, InputError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { factoryOf } from "../drivers/index.js";
import type { ClusterSpec } from "../spec/cluster.js";
import type { Identity } from "../spec/identity.js";
import { isAsBefore, type KnownMachines, keyOf, type Machine } from "../spec/machine.js";
import type { ListedNode } from "../spec/node.js";
import { listedMachines } from "./desired-state.js";
import { howToReplace } from "./inputs/arguments.js";
import type { NodeNames } from "./state.js";

export interface ClusterMachines {
  readonly identity: Identity;
  readonly spec: ClusterSpec;
  readonly knownMachines: KnownMachines;
}

const listedIn = ({ controlPlanes, workers }: ClusterSpec): ListedNode[] => [...controlPlanes, ...workers];

export function withNames(spec: ClusterSpec, names: NodeNames = {}): ClusterSpec {
  const named = (node: ListedNode): ListedNode =>
    node.madeName && Object.hasOwn(names, node.madeName) ? { ...node, name: `${names[node.madeName]}` } : node;
  return { ...spec, controlPlanes: spec.controlPlanes.map(named), workers: spec.workers.map(named) };
}

export const namesIn = (spec: ClusterSpec): NodeNames =>
  Object.fromEntries(
    listedIn(spec).flatMap(({ madeName, name }) => (madeName && madeName !== name ? [[madeName, name]] : [])),
  );

/** For each desired machine, the node of this cluster that it is, if any. It asks the machines. */
export async function nodesOn(
  identity: Identity,
  knownMachines: KnownMachines,
  operation: Operation,
): Promise<(Machine | undefined)[]> {
  if (knownMachines.desired.length === 0) return [];
  return (await factoryOf(identity.driver)).recognise?.(identity, knownMachines, operation) ?? [];
}

/** With no shared address, the kubeconfig leads to the machine of the one control plane. */
export const hasFixedControlPlane = ({ machines }: Identity): boolean =>
  machines !== undefined && !machines.virtualIp && !machines.endpoint;

/** Throws when the only control plane is to be another machine, or the kubeconfig would no longer reach it. */
export async function refuseMovedApi(cluster: ClusterMachines, operation: Operation): Promise<void> {
  const { identity, knownMachines } = cluster;
  const [was, is] = [knownMachines.others, knownMachines.desired].map((all) =>
    all.find(({ role }) => role === "control-plane"),
  );
  if (!hasFixedControlPlane(identity) || !was || !is || keyOf(was) === keyOf(is)) return;
  const [node] = await nodesOn(identity, { ...knownMachines, desired: [is] }, operation);
  if (node?.name !== was.name)
    throw new InputError([
      `controlPlanes: the API's address is that of ${keyOf(was)}, and cannot move. ${howToReplace("controlPlanes")}`,
    ]);
  const host = `${identity.machines?.api.host}`;
  await lookup(host).catch((error: unknown) => {
    throw new InputError([
      `controlPlanes: the machine is the same, but the kubeconfig knows it as ${host}, which no longer resolves (${codeOf(error)}). ` +
        "Point that name at it, in DNS or in your hosts file.",
    ]);
  });
}

/** The same cluster, in which each node that has no `name` is called what its machine has been called so far. */
export async function keepingNames<T extends ClusterMachines>(cluster: T, operation: Operation): Promise<T> {
  const { identity, knownMachines } = cluster;
  const listed = listedIn(cluster.spec);
  const inCluster = ({ name }: ListedNode): string => `${identity.name}-${name}`;
  const given = listed.flatMap((node) => (node.madeName ? [] : inCluster(node)));
  const unsure = knownMachines.desired.flatMap((machine, index) => {
    const madeName = listed[index]?.madeName;
    return madeName && !isAsBefore(machine, knownMachines) ? { machine, madeName } : [];
  });
  const nodes = await nodesOn(identity, { ...knownMachines, desired: unsure.map(({ machine }) => machine) }, operation);
  const held = unsure.flatMap(({ machine, madeName }, index) => {
    const node = nodes[index];
    const stays = node?.owner === machine.owner && node.role === machine.role && !given.includes(node.name);
    return stays ? [[madeName, node.name.slice(`${identity.name}-`.length)]] : [];
  });
  const spec = withNames(cluster.spec, Object.fromEntries(held));
  const desired = listedMachines(spec, identity.name);
  for (const machine of desired) {
    const first = desired.find(({ name }) => name === machine.name) as Machine;
    if (first === machine) continue;
    throw new InputError([
      `ssh: ${keyOf(first)} and ${keyOf(machine)} would both be ${machine.name}. ` +
        "If they are one machine, list it once. If not, give the new one a name.",
    ]);
  }
  return { ...cluster, spec, knownMachines: { ...knownMachines, desired } };
}
