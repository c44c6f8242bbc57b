import type { Arguments } from "../../engine/index.js";
import { argumentsIn, type Props } from "../provider.js";
import { outputsSchema } from "./schema.js";

/** Beside the arguments that decide the version. */
interface Inputs {
  /** `check` adds it. */
  readonly version?: string;
}

interface Outputs {
  readonly version: string;
}

export const readInputs = (props: Props): { args: Arguments } & Inputs => ({
  args: argumentsIn(props, ["version"]),
  version: (props as Inputs).version,
});

export const { read: readOutputs, write: writeOutputs } = outputsSchema<Outputs>("ClusterVersion");
