import { clusters, UnfinishedError } from "../../engine/index.js";
import {
  type Checked,
  type Created,
  type Diffed,
  HalfMadeError,
  hasAny,
  inPlace,
  keepingStateOnFailure,
  type Provider,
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
    try {
      return { outs: writeOutputs(await clusters.update(readOutputs(stored), readInputs(news), operation)) };
    } catch (error) {
      if (!(error instanceof UnfinishedError)) throw error;
      throw new HalfMadeError(id, { ...stored, ...writeOutputs(error.state) }, error.message, { cause: error.cause });
    }
  },

  async delete(operation, _id, stored): Promise<void> {
    const state = readOutputs(stored);
    await clusters.destroy(state, await deletionIntentOf(state.identity, stored), operation);
  },
};
