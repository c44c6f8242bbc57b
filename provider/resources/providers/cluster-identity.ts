// It sees all of a cluster's arguments and checks them, so that a bad one stops a run before anything is replaced.
import { identities } from "../../engine/index.js";
import { type Checked, type Created, type Diffed, hasAny, keepingStateOnFailure, type Provider } from "../provider.js";
import { markReplacement, replacedFor } from "../replace-on-changes.js";
import { readInputs, readOutputs, writeOutputs } from "../state/cluster-identity.js";
import { checkOf } from "./checked.js";
import { deletionIntentOf, guardNewIdentity, recordNewCluster } from "./data-guard.js";

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const previous = hasAny(olds) ? readInputs(olds).args : undefined;
    const isReplacement = !previous && checkOf(news.__urn)?.existed;
    await identities.check(readInputs(news), operation, { previous, isReplacement });
    return { inputs: markReplacement(olds, news) };
  },

  async diff(operation, _id, stored, news): Diffed {
    const state = readOutputs(stored);
    const replaces = [...(await identities.diff(state, readInputs(news).args, operation)), ...replacedFor(news)];
    await guardNewIdentity(state.identity, news, replaces, operation);
    return { changes: replaces.length > 0, replaces, deleteBeforeReplace: true };
  },

  async create(operation, inputs): Created {
    const created = await identities.create(readInputs(inputs), operation);
    recordNewCluster(created.identity);
    return { id: created.identity.clusterId, outs: writeOutputs(created) };
  },

  read: (operation, id, stored) =>
    keepingStateOnFailure(operation, id, stored, async () => {
      const { isLost } = await identities.refresh(readOutputs(stored), operation);
      return { props: { ...stored, lost: isLost ? "no node is left" : undefined } };
    }),

  update: async (_operation, _id, stored) => ({ outs: stored }),

  async delete(operation, _id, stored): Promise<void> {
    const { identity } = readOutputs(stored);
    await identities.destroy(identity, await deletionIntentOf(identity, stored), operation);
  },
};
