// It asks no cluster until it is deleted, and leaves the report of bad arguments to its addon.
import { isDeepStrictEqual } from "node:util";
import { readInventory } from "../../engine/addons/live/inventory.js";
import type { Owner } from "../../engine/addons/owner.js";
import { type Placement, placementOf, stillApplies } from "../../engine/addons/placement.js";
import { remove } from "../../engine/addons/remove.js";
import { InputError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { readContext } from "../../engine/kubernetes/kubeconfig.js";
import { type Checked, type Created, type Diffed, inPlace, type Props, type Provider } from "../provider.js";
import { forgetUnrecorded, isUnbegun, isUnrecorded, noteUnbegun } from "../unrecorded.js";
import { failureToDelete, isClusterGone } from "./addon-removal.js";
import { inSession } from "./addon-session.js";
import { type AddonPins, destinationIn } from "./addon-target.js";
import { randomId } from "./stack-identity.js";

const pinsIn = (props: Props): Partial<AddonPins> => props.__pins ?? {};

/** The URNs that this run has checked. To delete one of those is to replace it. */
const inProgram = new Set<unknown>();

function placementFor(olds: Props, news: Props, { projectDirectory }: Operation): Placement | undefined {
  const [destination, { placement, ownerId = "" }] = [destinationIn(news), pinsIn(olds)];
  if (!destination || news.__cluster) return undefined;
  // A first `up` that never reached its cluster may have had the wrong context.
  if (placement && !isUnbegun(ownerId) && stillApplies(placement, destination, projectDirectory)) return placement;
  try {
    const context = readContext(destination.kubeconfig, destination.context, projectDirectory);
    return placementOf(destination, context, projectDirectory);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Removes an addon that Pulumi never recorded. One that was dropped from the state on purpose is left alone. */
async function sweep(operation: Operation, props: Props, ownerId: string): Promise<void> {
  let wasReached = false;
  try {
    await inSession(operation, props, async (session, addon) => {
      const inventory = await readInventory(session, ownerId);
      wasReached = true;
      if (!inventory?.installing && !(inventory && isUnrecorded(ownerId))) return;
      await remove(
        { ...session, consent: { destroying: !inProgram.has(props.__urn) } },
        { ...addon, others: undefined },
      );
    });
  } catch (error) {
    const mayHaveLeftSome = wasReached || isUnrecorded(ownerId);
    if (mayHaveLeftSome && !(await isClusterGone(error, props, operation))) throw failureToDelete(error, props);
  }
}

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    if (news.__urn) inProgram.add(news.__urn);
    const ownerId = pinsIn(olds).ownerId ?? `${news.__stackId}-${randomId()}`;
    return { inputs: { ...news, __pins: { ownerId, placement: placementFor(olds, news, operation) } } };
  },

  async diff(_operation, _id, state, news): Diffed {
    const wayIn = ({ kubeconfig, context, __cluster, __pins }: Props): unknown => [
      kubeconfig,
      context,
      __cluster,
      __pins,
    ];
    return inPlace(!isDeepStrictEqual(wayIn(state), wayIn(news)));
  },

  async create(_operation, inputs): Created {
    const id = String(pinsIn(inputs).ownerId);
    noteUnbegun(id);
    return { id, outs: inputs };
  },

  read: async (_operation, id, state) => ({ id, props: state }),
  update: async (_operation, _id, _state, news) => ({ outs: news }),

  async delete(operation, id, state): Promise<void> {
    const { __waiting, __owner } = state;
    const props = { ...state, ...(__waiting as Props), __placement: pinsIn(state).placement };
    await sweep(operation, { ...props, __owner: { ...(__owner as Owner), id } }, id);
    forgetUnrecorded(id);
  },
};
