import type { CreatedIdentity, Identity, IdentityInputs, IdentityState } from "../../engine/index.js";
import { argumentsIn, type Props } from "../provider.js";
import { fieldsIn, type Keys, outputsSchema, propsOf } from "./schema.js";

type Inputs = IdentityInputs & { readonly owner: string };

const INPUT_KEYS: Keys<Omit<Inputs, "args">> = {
  version: "__exactVersion",
  defaultName: "__defaultName",
  owner: "__owner",
};
const OUTPUT_KEYS: Keys<CreatedIdentity> = { identity: "__identity", kubeconfig: "__kubeconfig", facts: "__facts" };

const schema = outputsSchema<Props>("ClusterIdentity");

export const readInputs = (props: Props): Inputs => ({
  ...fieldsIn<Omit<Inputs, "args">>(props, INPUT_KEYS),
  args: argumentsIn(props),
});

/** A refresh adds `lost`, as a sentence for its diff to show. */
export function readOutputs(stored: Props): IdentityState {
  const { __identity, lost } = schema.read(stored);
  return { identity: __identity as Identity, isLost: Boolean(lost) };
}

export const writeOutputs = (created: CreatedIdentity): Props => schema.write(propsOf(created, OUTPUT_KEYS));
