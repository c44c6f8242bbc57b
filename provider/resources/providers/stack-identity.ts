import { addons } from "../../engine/index.js";
import type { Provider } from "../provider.js";
import { readInputs, readOutputs, writeOutputs } from "../state/stack-identity.js";

export const provider: Provider = {
  check: async (_operation, olds, news) => ({
    inputs: { ...news, __stackId: readInputs(olds).__stackId ?? addons.randomId() },
  }),
  diff: async () => ({ changes: false }),
  create: async (_operation, inputs) => ({ id: String(readInputs(inputs).__stackId), outs: writeOutputs(inputs) }),
  read: async (_operation, id, stored) => ({ id, props: stored }),
  update: async (_operation, _id, stored) => ({ outs: writeOutputs(readOutputs(stored)) }),
  delete: async () => undefined,
};
