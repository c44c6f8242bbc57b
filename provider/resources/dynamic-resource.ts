import {
  CustomResource,
  type CustomResourceOptions,
  createUrn,
  getOrganization,
  getProject,
  getStack,
  type Inputs,
  type Output,
  output,
} from "@pulumi/pulumi";
import { fingerprint } from "../engine/index.js";
import { type ResourceType, typeToken } from "./urn.js";

export const stackName = (): string => `${getOrganization()}/${getProject()}/${getStack()}`;

/** An input made from a component's URN would depend on all its children, and siblings would wait for each other. */
const withoutDependencies = (urn: Output<string>): Promise<string> => new Promise((resolve) => void urn.apply(resolve));

/** The same in every run, so that a run can adopt what a killed one made before Pulumi recorded it. */
export const resourceHash = (name: string, { parent }: CustomResourceOptions): Output<string> =>
  output(parent && withoutDependencies(parent.urn)).apply((urn) => fingerprint([stackName(), urn, name]));

/**
 * The code that Pulumi stores in a stack's state. It only calls the installed package, so an upgrade changes
 * no state and a moved project still destroys. Stored copies call `serve` for ever: keep its signature.
 * It is written out because serialising a closure loads the TypeScript compiler on every run.
 */
const stub = (type: ResourceType): string => `exports.handler = () => {
  const file = require("module").createRequire(process.cwd() + "/").resolve("pulumi-localcluster/provider");
  const call = (verb) => async (...args) => (await import(require("url").pathToFileURL(file))).serve("${type}", verb, args);
  return Object.fromEntries(["check", "diff", "create", "read", "update", "delete"].map((verb) => [verb, call(verb)]));
};`;

/** A dynamic resource whose provider is this package's. */
export abstract class DynamicResource extends CustomResource {
  protected constructor(type: ResourceType, name: string, inputs: Inputs, options: CustomResourceOptions) {
    // For progress reports on the resource's own row. A dynamic provider is not told which that is.
    const __urn = withoutDependencies(createUrn(name, typeToken(type), options.parent));
    // The SDK stores a frame of the call stack in the state. It would be one of ours, with its absolute path.
    const { prepareStackTrace } = Error;
    Error.prepareStackTrace = (error) => String(error);
    try {
      super(typeToken(type), name, { ...inputs, __provider: stub(type), __urn }, options);
    } finally {
      Error.prepareStackTrace = prepareStackTrace;
    }
  }
}
