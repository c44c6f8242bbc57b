// Every call for a cluster or a node passes through here, so that none of them has to remember its secrets.
import {
  clusterArgs,
  InputError,
  isRecord,
  messageOf,
  type Operation,
  type Path,
  stacksOf,
  valueAt,
} from "../../engine/index.js";
import { secretPathsIn, withSecrets } from "../envelope.js";
import { InitFailedError, type Props, type Provider } from "../provider.js";
import { identityIn } from "../state/local-cluster.js";

type Redact = (message: string) => string;

/** What is stored of an argument under another name, where Pulumi does not know it for a secret. */
const MADE_FROM = {
  imageContents: /^(fromCluster\.)?images(\.|$)/,
  kubeconfigPath: /^kubeconfigFile(\.path)?$/,
};

/** In its outputs, a node keeps its inputs and a cluster its arguments. */
const inputsIn = (props: Props): Props => (props.__inputs ?? { ...props, ...(props.__args as Props) }) as Props;

const redactorFor = (all: readonly Props[]): Promise<Redact> =>
  clusterArgs.redactor(
    all.map((inputs) => ({
      values: secretPathsIn(inputs).map((path) => valueAt(inputs, path)),
      proxy: inputs.proxy ?? valueAt(inputs, ["fromCluster", "proxy"]),
      identity: identityIn(inputs),
    })),
  );

function stored(props: Props, secrets: readonly Path[], redact: Redact): Props {
  const isSecret = (source: RegExp): boolean => secrets.some((path) => source.test(path.join(".")));
  const paths = Object.entries(MADE_FROM).flatMap(([key, source]): Path[] => (isSecret(source) ? [[key]] : []));
  const problems = (props.problems as string[] | undefined)?.map(redact);
  return withSecrets({ ...props, problems, ...("__args" in props && { __secrets: secrets }) }, paths) as Props;
}

function failure(error: unknown, all: readonly Props[], redact: Redact): unknown {
  const cause = redact(stacksOf(error));
  if (error instanceof InputError) return new InputError(error.problems.map(redact), { cause });
  const message = redact(messageOf(error));
  if (error instanceof InitFailedError) {
    // A cluster whose update has failed keeps its old arguments, so what was secret in them stays so.
    const secrets = new Map(all.flatMap(secretPathsIn).map((path) => [JSON.stringify(path), path]));
    return new InitFailedError(error.id, stored(error.properties, [...secrets.values()], redact), message, { cause });
  }
  return message === messageOf(error) && cause === stacksOf(error) ? error : new Error(message, { cause });
}

/** `args` are those of Pulumi's call. The old ones among them have secrets too, which a host can still quote. */
export async function keepingSecrets(
  verb: keyof Provider,
  args: readonly unknown[],
  operation: Operation,
  call: (operation: Operation) => Promise<Props | undefined>,
): Promise<Props> {
  const all = args.filter(isRecord).map(inputsIn);
  const secrets = secretPathsIn(all.at(-1) ?? {});
  if (verb === "check") await clusterArgs.checkSecrets(secrets);
  const redact = await redactorFor(all);
  const result = await call({
    ...operation,
    status: (text) => operation.status(redact(text)),
    warn: (text) => operation.warn(redact(text)),
  }).catch((error: unknown) => {
    throw failure(error, all, redact);
  });
  const entries = Object.entries(result ?? {});
  return Object.fromEntries(
    entries.map(([key, value]) => [key, isRecord(value) ? stored(value, secrets, redact) : value]),
  );
}
