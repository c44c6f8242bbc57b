import { clusterArgs } from "../../engine/index.js";
import type { Checked, Props, Provider } from "../provider.js";
import { readInputs, readOutputs, writeOutputs } from "../state/cluster-version.js";

const outputsFor = (inputs: Props): Props => writeOutputs({ version: String(readInputs(inputs).version) });

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const version = await clusterArgs.resolveVersion(readInputs(news).args, operation, readInputs(olds));
    return { inputs: { ...news, version } };
  },
  diff: async (_operation, _id, stored, news) => ({
    changes: readOutputs(stored).version !== readInputs(news).version,
  }),
  create: async (_operation, inputs) => ({ id: "version", outs: outputsFor(inputs) }),
  read: async (_operation, id, props) => ({ id, props }),
  update: async (_operation, _id, _stored, news) => ({ outs: outputsFor(news) }),
  delete: async () => undefined,
};
