// What a node's inputs ask of its cluster.
import { fingerprint } from "../../base/fingerprint.js";
import { containsUnknown } from "../../base/unknown.js";
import { KUBELET_KEYS } from "../../node/kubeadm/components.js";
import { type ClusterSpec, clusterSchema } from "../../spec/cluster.js";
import { usesOwnMachines } from "../../spec/drivers.js";
import type { KnownMachines, Machine } from "../../spec/machine.js";
import { clusterNodeSchema, MADE_NAME_LENGTH } from "../../spec/node.js";
import { labelFrom } from "../../spec/scalars.js";
import { parse } from "../../spec/validate.js";
import {
  commonStateOf,
  type DesiredNode,
  type DesiredState,
  desiredNode,
  listedMachines,
  machineOf,
} from "../desired-state.js";
import { partOf } from "../inputs/arguments.js";
import type { NodeInputs, NodeState } from "../state.js";

export const clusterSpecOf = ({ cluster }: NodeInputs): ClusterSpec => parse(clusterSchema, cluster.args);

export const ownNameOf = ({ args, defaultName }: NodeInputs): unknown =>
  args.name ?? labelFrom(defaultName, MADE_NAME_LENGTH);

/** Nothing while an input that it depends on is unknown. */
export function nodeOf(inputs: NodeInputs): DesiredNode | undefined {
  const { args, cluster } = inputs;
  const ofRole = args.role === "control-plane" ? (["workers", "scheduleOnControlPlanes"] as const) : [];
  const ofAll = ["nodeDefaults", "containerRuntime", "runtimeOptions", "nodeImage"] as const;
  const spec = partOf(cluster.args, ...ofAll, ...KUBELET_KEYS, ...ofRole);
  if (!spec || containsUnknown(args)) return undefined;
  const own = parse(clusterNodeSchema, { ...args, name: ownNameOf(inputs) });
  return desiredNode([cluster.identity?.name ?? [], own.name].flat().join("-"), own.role, own, spec);
}

/** For inputs that are all known. */
export function desiredStateOf(inputs: NodeInputs): DesiredState {
  const node = nodeOf(inputs) as DesiredNode;
  return {
    scope: node.role,
    owner: fingerprint([inputs.owner, node.name]),
    nodes: [node],
    established: true,
    ...commonStateOf(clusterSpecOf(inputs)),
  };
}

/** The machines through which a node finds the rest of its cluster. */
export function controlPlanesOf({ cluster: { args, identity } }: NodeInputs): Machine[] | undefined {
  if (!identity || !usesOwnMachines(identity.driver)) return undefined;
  const spec = partOf(args, "controlPlanes", "nodeDefaults");
  return spec && listedMachines(spec, identity.name);
}

export function knownMachinesOf(inputs: NodeInputs, state?: NodeState): KnownMachines {
  const { nodes, owner } = desiredStateOf(inputs);
  const hostKeys = { ...state?.hostKeys, ...inputs.cluster.hostKeys };
  const former = state && usesOwnMachines(inputs.cluster.identity?.driver) ? desiredStateOf(state).nodes : [];
  const others = [...former.map((node) => machineOf(node, owner)), ...(controlPlanesOf(inputs) ?? [])];
  return { desired: nodes.map((node) => machineOf(node, owner)), others, hostKeys };
}
