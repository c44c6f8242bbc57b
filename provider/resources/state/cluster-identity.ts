import type { CreatedIdentity, Identity, IdentityInputs, IdentityState, PublicFacts } from "../../engine/index.js";
import { argumentsIn, type Props } from "../provider.js";
import { outputsSchema } from "./schema.js";

/** Beside all of the cluster's arguments. */
interface Inputs {
  readonly __exactVersion?: string;
  readonly __defaultName?: string;
  readonly __owner?: string;
}

interface Outputs {
  readonly __identity: Identity;
  readonly __kubeconfig: string;
  readonly __facts: PublicFacts;
  /** A refresh adds it, as a sentence for its diff to show. */
  readonly lost?: string;
}

export const SECRET_OUTPUTS: (keyof Outputs)[] = ["__identity", "__kubeconfig"];

const outputs = outputsSchema<Outputs>("ClusterIdentity");

export function readInputs(props: Props): IdentityInputs & { readonly owner: string } {
  const { __exactVersion, __defaultName, __owner }: Inputs = props;
  const [version, defaultName, owner] = [String(__exactVersion), String(__defaultName), String(__owner)];
  return { args: argumentsIn(props), version, defaultName, owner };
}

export function readOutputs(stored: Props): IdentityState {
  const { __identity, lost } = outputs.read(stored);
  return { identity: __identity, isLost: Boolean(lost) };
}

export const writeOutputs = ({ identity, kubeconfig, facts }: CreatedIdentity): Props =>
  outputs.write({ __identity: identity, __kubeconfig: kubeconfig, __facts: facts });
