import {
  type Arguments,
  type CheckedNode,
  type Identity,
  isRecord,
  type MaybeUnknown,
  type NodeState,
} from "../../engine/index.js";
import { asSecret } from "../envelope.js";
import { argumentsIn, type Props } from "../provider.js";
import { identityIn } from "./local-cluster.js";
import { outputsSchema } from "./schema.js";

/** Beside the user's arguments. */
interface Inputs extends Findings {
  /** The cluster's arguments that a preview shows on the node too, and the others that it needs. */
  readonly fromCluster?: Arguments;
  readonly __cluster?: Arguments;
  readonly __identity?: MaybeUnknown<Identity>;
  readonly __exactVersion?: string;
  readonly __clusterHostKeys?: MaybeUnknown<NodeState["hostKeys"]>;
  readonly __deletedWithCluster?: boolean;
}

/** What `check` adds to the inputs, or pins in them. */
interface Findings {
  readonly __defaultName?: string;
  readonly __mark?: string;
  readonly imageContents?: CheckedNode["imageContents"];
  readonly __authorities?: string;
  readonly __mounts?: string;
}

interface Outputs {
  /** Under one secret key, since any of them may have been a secret. */
  readonly __inputs: Props;
  readonly __hostKeys?: NodeState["hostKeys"];
  readonly __unfinished?: true;
  readonly problems?: readonly string[];
  readonly nodeName: string;
  readonly role: NodeState["role"];
  readonly address?: string;
}

export const SECRET_OUTPUTS: (keyof Inputs | keyof Outputs)[] = ["__identity", "__inputs"];

const outputs = outputsSchema<Outputs>("ClusterNode");

export function readInputs(props: Props): CheckedNode {
  const inputs: Inputs = props;
  return {
    args: argumentsIn(props, ["fromCluster", "imageContents"]),
    cluster: {
      args: { ...inputs.__cluster, ...inputs.fromCluster },
      identity: identityIn(inputs),
      version: String(inputs.__exactVersion),
      hostKeys: isRecord(inputs.__clusterHostKeys) ? inputs.__clusterHostKeys : undefined,
    },
    defaultName: String(inputs.__defaultName),
    owner: inputs.__mark as string,
    imageContents: inputs.imageContents,
    authoritiesHash: inputs.__authorities,
    mountsHash: inputs.__mounts,
  };
}

/** The inputs as they were given, with what `check` has found. */
export function writeInputs(given: Props, checked: CheckedNode): Props {
  const findings: Findings = {
    __defaultName: checked.defaultName,
    __mark: checked.owner,
    imageContents: checked.imageContents,
    __authorities: checked.authoritiesHash,
    __mounts: checked.mountsHash,
  };
  return { ...given, ...findings };
}

/** Whether Pulumi leaves its deletion to the cluster's. */
export const isDeletedWithCluster = ({ __deletedWithCluster }: Inputs): boolean => Boolean(__deletedWithCluster);

/** The inputs of the last `create` or `update`. */
export const appliedInputs = (stored: Props): Props => outputs.read(stored).__inputs;

export function readOutputs(stored: Props): NodeState {
  const state = outputs.read(stored);
  return {
    ...readInputs(state.__inputs),
    hostKeys: state.__hostKeys,
    unfinished: state.__unfinished,
    problems: state.problems,
    name: state.nodeName,
    role: state.role,
    address: state.address,
  };
}

export function writeOutputs(state: NodeState, { __provider, ...inputs }: Props): Props {
  const stored = outputs.write({
    __inputs: inputs,
    __hostKeys: state.hostKeys,
    __unfinished: state.unfinished || undefined,
    problems: state.problems,
    nodeName: state.name,
    role: state.role,
    address: state.address,
  });
  return { ...stored, __inputs: asSecret(inputs) };
}
