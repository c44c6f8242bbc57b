// Every call for a cluster or a node passes through here, so that none of them has to remember its secrets.
import { InputError, messageOf } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { isRecord, type Path } from "../../engine/base/unknown.js";
import { refuseSecretNames } from "../../engine/spec/secret-names.js";
import { withSecrets } from "../envelope.js";
import { HalfMadeError, type Props, type Provider } from "../provider.js";
import { redacting, secretPathsIn, withoutSecrets } from "./redaction.js";

const NAMES = /^((controlPlanes|workers)\.\d+\.)?name$/;

/** What is stored of an argument under another name, where Pulumi does not know it for a secret. */
const MADE_FROM = {
  imageContents: /^(fromCluster\.)?images(\.|$)/,
  kubeconfigPath: /^kubeconfigFile(\.path)?$/,
};

/** `read` and `delete` are given the state, where a node keeps its inputs and a cluster its arguments. */
const inputsIn = (props: Props): Props => (props.__inputs ?? { ...props, ...(props.__args as Props) }) as Props;

function stored(props: Props, inputs: Props): Props {
  const isSecret = (source: RegExp): boolean => secretPathsIn(inputs).some((path) => source.test(path.join(".")));
  const paths = Object.entries(MADE_FROM).flatMap(([key, source]): Path[] => (isSecret(source) ? [[key]] : []));
  const problems = (props.problems as string[] | undefined)?.map((problem) => withoutSecrets(problem, inputs));
  return withSecrets({ ...props, problems, ...("__args" in props && { __secrets: inputs.__secrets }) }, paths) as Props;
}

function failure(error: unknown, inputs: Props): unknown {
  if (error instanceof InputError) return new InputError(error.problems.map((each) => withoutSecrets(each, inputs)));
  const message = withoutSecrets(error, inputs);
  if (error instanceof HalfMadeError) return new HalfMadeError(error.id, stored(error.properties, inputs), message);
  return message === messageOf(error) ? error : new Error(message);
}

/** `props` are the call's last argument. */
export async function keepingSecrets(
  verb: keyof Provider,
  props: Props,
  operation: Operation,
  call: (operation: Operation) => Promise<Props | undefined>,
): Promise<Props> {
  const inputs = inputsIn(props);
  if (verb === "check") refuseSecretNames(secretPathsIn(inputs), NAMES);
  const result = await call(redacting(operation, inputs)).catch((error: unknown) => {
    throw failure(error, inputs);
  });
  const entries = Object.entries(result ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [key, isRecord(value) ? stored(value, inputs) : value]));
}
