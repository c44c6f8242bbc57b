import { clusters } from "../../engine/index.js";
import {
  type Checked,
  type Created,
  type Diffed,
  hasAny,
  inPlace,
  keepingStateOnFailure,
  type Provider,
  recording,
  type Updated,
} from "../provider.js";
import { readInputs, readOutputs, writeInputs, writeOutputs } from "../state/local-cluster.js";
import { withAddonOutline } from "../state/migrations.js";
import { deletionIntentOf, guardCheckedCluster, guardReplacement } from "./data-guard.js";

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const checked = await clusters.check(readInputs(news), operation, hasAny(olds) ? readInputs(olds) : undefined);
    await guardCheckedCluster(checked, hasAny(olds), operation);
    return { inputs: writeInputs(news, checked) };
  },

  async diff(operation, _id, stored, news): Diffed {
    const state = readOutputs(stored);
    const { replaces, edited, reasons } = await clusters.diff(state, readInputs(news), operation);
    if (replaces.length === 0) return inPlace(edited, reasons);
    await guardReplacement(state.identity, news, state.established, operation);
    return { changes: true, replaces: ["__identity"], deleteBeforeReplace: true };
  },

  migrated: withAddonOutline,

  async create(operation, inputs): Created {
    const state = await clusters.create(readInputs(inputs), operation);
    return { id: state.identity.clusterId, outs: writeOutputs(state) };
  },

  read: (operation, id, stored) =>
    keepingStateOnFailure(operation, id, stored, async () => {
      const { problems } = await clusters.refresh(readOutputs(stored), operation);
      return { props: { ...stored, problems } };
    }),

  async update(operation, id, stored, news): Updated {
    const updating = clusters.update(readOutputs(stored), readInputs(news), operation);
    return recording(updating, (state) => ({ id, outs: writeOutputs(state) }));
  },

  async delete(operation, _id, stored): Promise<void> {
    const state = readOutputs(stored);
    await clusters.destroy(state, await deletionIntentOf(state.identity, stored), operation);
  },
};
