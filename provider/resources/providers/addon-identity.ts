// It asks no cluster until it is deleted, and leaves the report of bad arguments to its addon.

import { isDeepStrictEqual } from "node:util";
import { addons, quoted } from "../../engine/index.js";
import { type Checked, type Created, type Diffed, inPlace, type Provider } from "../provider.js";
import {
  type AddonIdentityInputs,
  type AddonPins,
  locationOf,
  readInputs,
  readOutputs,
  writeOutputs,
} from "../state/addon-identity.js";
import { forgetProgress, progressOf, setProgress } from "../unrecorded.js";
import { wasChecked } from "./checked.js";

/** What drops an addon without asking its cluster. */
export const forgetCommand = (urn: string): string => `pulumi state delete --target-dependents ${quoted(urn)}`;

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const [pinned, identity] = [readInputs(olds).__pins, readInputs(news)];
    // A first `up` that never reached its cluster may have had the wrong context.
    const kept = pinned?.placement && progressOf(pinned.ownerId) !== "unbegun" ? pinned.placement : undefined;
    const __pins: AddonPins = {
      ownerId: pinned?.ownerId ?? addons.newOwnerId(identity.__stackId),
      placement: await addons.locate({ ...locationOf(identity), placement: kept }, operation),
    };
    return { inputs: { ...news, __pins } };
  },

  async diff(_operation, _id, stored, news): Diffed {
    const wayIn = (one: AddonIdentityInputs): unknown => [one.kubeconfig, one.context, one.__cluster, one.__pins];
    return inPlace(!isDeepStrictEqual(wayIn(readOutputs(stored)), wayIn(readInputs(news))));
  },

  async create(_operation, inputs): Created {
    const identity = readInputs(inputs);
    const { id } = locationOf(identity).owner;
    setProgress(id, "unbegun");
    return { id, outs: writeOutputs(identity) };
  },

  read: async (_operation, id, stored) => ({ id, props: stored }),
  update: async (_operation, _id, _stored, news) => ({ outs: writeOutputs(readInputs(news)) }),

  async delete(operation, id, stored): Promise<void> {
    const identity = readOutputs(stored);
    await addons.destroyUnrecorded({ ...locationOf(identity), owner: { ...identity.__owner, id } }, operation, {
      hasBegun: progressOf(id) === "begun",
      // To delete one that the program still has is to replace it.
      successor: wasChecked(stored) ? { allowDataLoss: false } : undefined,
      forgetCommand: forgetCommand(String(identity.__urn)),
    });
    forgetProgress(id);
  },
};
