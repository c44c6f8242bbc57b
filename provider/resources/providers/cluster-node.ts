import { containsUnknown, type NodeState, nodes } from "../../engine/index.js";
import {
  type Checked,
  type Created,
  type Diffed,
  hasAny,
  inPlace,
  keepingStateOnFailure,
  type Props,
  type Provider,
  recording,
  type Updated,
} from "../provider.js";
import { markReplacement, replacedFor } from "../replace-on-changes.js";
import {
  appliedInputs,
  isDeletedWithCluster,
  readInputs,
  readOutputs,
  writeInputs,
  writeOutputs,
} from "../state/cluster-node.js";
import { deletionOptionsOf, guardNewNode, warnOfReplacement } from "./node-data-guard.js";

const gainsOwnDeletion = (stored: Props, news: Props): boolean =>
  isDeletedWithCluster(appliedInputs(stored)) && !isDeletedWithCluster(news);

const recorded = (joining: Promise<NodeState>, inputs: Props): Created =>
  recording(joining, (state) => ({ id: state.name, outs: writeOutputs(state, inputs) }));

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const [given, previous] = [readInputs(news), hasAny(olds) ? readInputs(olds) : undefined];
    // A renamed resource keeps its node.
    const { defaultName, owner } = previous ?? given;
    const checked = await nodes.check({ ...given, defaultName, owner }, operation, previous);
    if (!previous && !containsUnknown(news)) await warnOfReplacement(checked, operation);
    return { inputs: markReplacement(olds, writeInputs(news, checked)) };
  },

  async diff(operation, _id, stored, news): Diffed {
    const state = readOutputs(stored);
    const { replaces, edited, reasons } = await nodes.diff(state, readInputs(news), operation, replacedFor(news));
    if (replaces.length === 0) return inPlace(edited || gainsOwnDeletion(stored, news), reasons);
    await guardNewNode(state, news, replaces, operation);
    return { changes: true, replaces: [...replaces], deleteBeforeReplace: true };
  },

  create: (operation, inputs) => recorded(nodes.create(readInputs(inputs), operation), inputs),

  async update(operation, _id, stored, news): Updated {
    const [state, next] = [readOutputs(stored), readInputs(news)];
    if (gainsOwnDeletion(stored, news) && !state.problems && !(await nodes.diff(state, next, operation)).edited) {
      // Only `deletedWith` has changed, for which the cluster need not run.
      return { outs: writeOutputs(state, news) };
    }
    return recorded(nodes.update(state, next, operation), news);
  },

  read: (operation, id, stored) =>
    keepingStateOnFailure(operation, id, stored, async () => {
      const { problems } = await nodes.refresh(readOutputs(stored), operation);
      return { props: { ...stored, problems } };
    }),

  async delete(operation, _id, stored): Promise<void> {
    const state = readOutputs(stored);
    await nodes.destroy(state, deletionOptionsOf(state, appliedInputs(stored)), operation);
  },
};
