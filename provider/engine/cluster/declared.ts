// A cluster whose inputs are all known, with the machines that it has and had.
import { type ClusterSpec, clusterSchema } from "../spec/cluster.js";
import type { Identity } from "../spec/identity.js";
import { labelFrom } from "../spec/scalars.js";
import { parse } from "../spec/validate.js";
import { listedMachines } from "./desired-state.js";
import { type ClusterMachines, withNames } from "./node-names.js";
import type { Arguments, ClusterInputs, ClusterState } from "./state.js";

/** Leaves room for nodes' own names. */
const DEFAULT_NAME_LENGTH = 32;

export const clusterName = ({ name }: ClusterSpec, defaultName: string): string =>
  name ?? labelFrom(defaultName, DEFAULT_NAME_LENGTH);

export interface DeclaredCluster extends ClusterMachines {
  readonly version: string;
}

export function requireIdentity({ identity }: ClusterInputs): Identity {
  if (!identity) throw new Error("The cluster's identity is still unknown outside a preview.");
  return identity;
}

/** `state` has the machines that the cluster had, their names and their keys. */
export function declaredCluster(inputs: ClusterInputs, state?: ClusterState): DeclaredCluster {
  const specOf = (args: Arguments): ClusterSpec => withNames(parse(clusterSchema, args), state?.nodeNames);
  const [identity, spec] = [requireIdentity(inputs), specOf(inputs.args)];
  const knownMachines = {
    desired: listedMachines(spec, identity.name),
    others: state ? listedMachines(specOf(state.args), identity.name) : (identity.machines?.first ?? []),
    hostKeys: { ...(state?.hostKeys ?? identity.machines?.hostKeys) },
  };
  return { identity, spec, knownMachines, version: inputs.version };
}
