import { argumentsIn, type Props } from "../provider.js";
import { outputsSchema } from "./schema.js";

/** `check` adds the version to the arguments that decide it. */
export const readInputs = (props: Props): { args: Props; version?: string } => ({
  args: argumentsIn(props, ["version"]),
  version: props.version as string | undefined,
});

export const { read: readOutputs, write: writeOutputs } = outputsSchema<{ version: string }>("ClusterVersion");
