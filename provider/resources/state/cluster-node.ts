import { type CheckedNode, isRecord, type NodeState } from "../../engine/index.js";
import { asSecret } from "../envelope.js";
import { argumentsIn, type Props } from "../provider.js";
import { identityIn, LOCAL_CONTENTS_KEYS } from "./local-cluster.js";
import { fieldsIn, type Keys, outputsSchema, propsOf } from "./schema.js";

/** What `check` adds to the inputs, or pins in them. */
type Findings = Omit<CheckedNode, "args" | "cluster">;

const INPUT_KEYS: Keys<Findings> = {
  defaultName: "__defaultName",
  owner: "__mark",
  ...LOCAL_CONTENTS_KEYS,
};

/** Beside `__inputs`, which is one secret, since any of the inputs may have been one. */
type Outputs = Omit<NodeState, keyof CheckedNode>;

const OUTPUT_KEYS: Keys<Outputs> = {
  hostKeys: "__hostKeys",
  unfinished: "__unfinished",
  problems: "problems",
  name: "nodeName",
  role: "role",
  address: "address",
};

const schema = outputsSchema<Props>("ClusterNode");

export const readInputs = (props: Props): CheckedNode => ({
  ...fieldsIn<Findings>(props, INPUT_KEYS),
  args: argumentsIn(props, ["fromCluster", "imageContents"]),
  cluster: {
    // A preview shows `fromCluster` on the node too, and `__cluster` has the other arguments that it needs.
    args: { ...(props.__cluster as Props), ...(props.fromCluster as Props) },
    identity: identityIn(props),
    version: String(props.__exactVersion),
    hostKeys: isRecord(props.__clusterHostKeys) ? (props.__clusterHostKeys as NodeState["hostKeys"]) : undefined,
  },
});

/** The inputs as they were given, with what `check` has found. */
export const writeInputs = (given: Props, checked: CheckedNode): Props => ({
  ...given,
  ...propsOf<Findings>(checked, INPUT_KEYS),
});

/** Whether Pulumi leaves its deletion to the cluster's. */
export const isDeletedWithCluster = (inputs: Props): boolean => Boolean(inputs.__deletedWithCluster);

/** The inputs of the last `create` or `update`. */
export const appliedInputs = (stored: Props): Props => schema.read(stored).__inputs as Props;

export const readOutputs = (stored: Props): NodeState => ({
  ...readInputs(appliedInputs(stored)),
  ...fieldsIn<Outputs>(schema.read(stored), OUTPUT_KEYS),
});

export const writeOutputs = (state: NodeState, { __provider, ...inputs }: Props): Props =>
  schema.write({ ...propsOf<Outputs>(state, OUTPUT_KEYS), __inputs: asSecret(inputs) });
