// The entry point of the stub in stacks' states (dynamic-resource.ts).
import { messageOf } from "../../engine/errors.js";
import type { Operation } from "../../engine/operation.js";
import { cacheDirectory } from "../../engine/sources/cache.js";
import { InputError } from "../../engine/spec/validate.js";
import { handToSudoUser } from "../../engine/sudo-user.js";
import type { ResourceType } from "../dynamic-resource.js";
import { inOperation } from "../operation.js";
import { HalfMadeError, type Props, type Provider } from "../provider.js";

const PROVIDERS: Record<ResourceType, () => Promise<{ provider: Provider }>> = {
  ClusterVersion: () => import("./cluster-version.js"),
  ClusterIdentity: () => import("./cluster-identity.js"),
  LocalCluster: () => import("./local-cluster.js"),
  ClusterNode: () => import("./cluster-node.js"),
  StackIdentity: () => import("./stack-identity.js"),
  AddonIdentity: () => import("./addon-identity.js"),
  Addon: () => import("./addon.js"),
};

/** Pulumi's wire format has no `undefined`. */
const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value ?? {})) as T;

function forPulumi(error: unknown): Error {
  const message = messageOf(error);
  const plain =
    error instanceof HalfMadeError
      ? new HalfMadeError(error.id, asJson(error.properties), message)
      : new Error(message);
  // Pulumi prints the stack, which tells a user nothing unless the fault is in our code.
  plain.stack = error instanceof TypeError || error instanceof ReferenceError ? error.stack : "";
  return plain;
}

export async function serve(type: ResourceType, verb: keyof Provider, args: unknown[]): Promise<unknown> {
  try {
    const { provider } = await PROVIDERS[type]();
    const props = args.at(-1) as Props;
    const urn = props.__urn;
    async function call(operation: Operation): Promise<Props | undefined> {
      const answer = await Reflect.apply(provider[verb], provider, [operation, ...args]);
      if (answer?.outs?.kubeconfigPath) handToSudoUser([answer.outs.kubeconfigPath], process.env);
      return answer;
    }
    const result = await inOperation(urn, async (operation) =>
      // An addon's secrets are known only once it is rendered, so it keeps them itself.
      type === "Addon"
        ? call(operation)
        : (await import("./cluster-secrets.js")).keepingSecrets(verb, props, operation, call),
    );
    // `read` and `delete` are given the outputs alone.
    return asJson(result?.outs ? { ...result, outs: { ...result.outs, __urn: urn } } : result);
  } catch (error) {
    // With a property's name, Pulumi would print its value too, and that may be secret.
    if (verb === "check" && error instanceof InputError) {
      return { failures: error.problems.map((reason) => ({ property: "", reason })) };
    }
    throw forPulumi(error);
  } finally {
    handToSudoUser([cacheDirectory(process.env)], process.env);
  }
}
