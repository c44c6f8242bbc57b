import type { Props } from "../provider.js";
import { outputsSchema } from "./schema.js";

/** The outputs are the same. */
interface Inputs {
  /** `check` adds it. */
  readonly __stackId?: string;
}

export const readInputs = (props: Props): Inputs => props;

export const { read: readOutputs, write: writeOutputs } = outputsSchema<Inputs>("StackIdentity");
