import type { addons } from "../../engine/index.js";
import type { Props } from "../provider.js";
import { outputsSchema } from "./schema.js";

/** What an `AddonIdentity` gives its addon. */
export interface AddonPins {
  readonly ownerId: string;
  readonly placement?: addons.Placement;
}

/** The way to the addon's cluster. The outputs are the same. */
export interface AddonIdentityInputs {
  readonly kubeconfig?: unknown;
  readonly context?: unknown;
  readonly __cluster?: addons.AddonLocation["cluster"];
  readonly __owner: addons.Owner;
  readonly __waiting?: { readonly skipAwait?: unknown; readonly timeoutSeconds?: unknown };
  readonly __stackId: string;
  readonly __urn?: string;
  /** `check` adds them. */
  readonly __pins?: AddonPins;
}

export const readInputs = (props: Props): AddonIdentityInputs => props as Props & AddonIdentityInputs;

export const { read: readOutputs, write: writeOutputs } = outputsSchema<AddonIdentityInputs>("AddonIdentity");

export const locationOf = (identity: AddonIdentityInputs): addons.AddonLocation => ({
  owner: { ...identity.__owner, id: identity.__pins?.ownerId ?? "" },
  args: { kubeconfig: identity.kubeconfig, context: identity.context, ...identity.__waiting },
  cluster: identity.__cluster,
  placement: identity.__pins?.placement,
});
