// What Pulumi records of an addon before any of its objects is made.
import { type CustomResourceOptions, type Inputs, type Output, runtime } from "@pulumi/pulumi";
import { companionInputs, companionOptions } from "./companions.js";
import { concealedKey } from "./concealed.js";
import { DynamicResource } from "./dynamic-resource.js";
import type { AddonPins } from "./state/addon-identity.js";

/** A random id for the stack, by which its addons know each other. Its name may be someone else's too. */
class StackIdentity extends DynamicResource {
  declare readonly __stackId: Output<string>;

  constructor() {
    super("StackIdentity", "addons", { __stackId: undefined }, {});
  }
}

// A program may hold two copies of this package, and with the Automation API a process runs many programs.
const OF_RUNS: unique symbol = Symbol.for("pulumi-localcluster.stacks");
const shared = globalThis as { [OF_RUNS]?: WeakMap<object, StackIdentity> };

function stackIdentity(): StackIdentity {
  shared[OF_RUNS] ??= new WeakMap();
  const run = runtime.getMonitor() ?? shared;
  const identity = shared[OF_RUNS].get(run) ?? new StackIdentity();
  shared[OF_RUNS].set(run, identity);
  return identity;
}

/** Holds the addon's owner id. By it the next `up` adopts what a killed one made, and `destroy` deletes it. */
export class AddonIdentity extends DynamicResource {
  declare readonly __pins: Output<AddonPins>;

  constructor(name: string, inputs: Inputs, options: CustomResourceOptions) {
    super(
      "AddonIdentity",
      name,
      { ...companionInputs(inputs, options), __stackId: stackIdentity().__stackId, __pins: undefined },
      {
        // The addon depends on it, so the addon's protection covers it.
        ...companionOptions("Addon", "AddonIdentity", { ...options, protect: undefined }),
        additionalSecretOutputs: [concealedKey("kubeconfig"), "kubeconfig", "__cluster"],
      },
    );
  }
}
