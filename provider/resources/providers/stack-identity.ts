import { randomBytes } from "node:crypto";
import type { Provider } from "../provider.js";

export const randomId = (): string => randomBytes(6).toString("hex");

export const provider: Provider = {
  check: async (_operation, olds, news) => ({ inputs: { ...news, __stackId: olds.__stackId ?? randomId() } }),
  diff: async () => ({ changes: false }),
  create: async (_operation, inputs) => ({ id: String(inputs.__stackId), outs: inputs }),
  read: async (_operation, id, state) => ({ id, props: state }),
  update: async (_operation, _id, state) => ({ outs: state }),
  delete: async () => undefined,
};
