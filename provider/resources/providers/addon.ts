import { isDeepStrictEqual } from "node:util";
import { type Kept, recordIn } from "../../engine/addons/charts/record.js";
import { converge } from "../../engine/addons/converge.js";
import { readInventory } from "../../engine/addons/live/inventory.js";
import { UnreachableError } from "../../engine/addons/live/session.js";
import { referenceTo } from "../../engine/addons/manifest.js";
import { mapObjects, withSchemas } from "../../engine/addons/manifests/schemas.js";
import type { Owner } from "../../engine/addons/owner.js";
import { remove } from "../../engine/addons/remove.js";
import { inherit } from "../../engine/addons/shared-inventory.js";
import { addonSchema } from "../../engine/addons/spec.js";
import { refreshSummarised, storedSchemas } from "../../engine/addons/stored-schemas.js";
import { InputError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { UNKNOWN } from "../../engine/base/unknown.js";
import { UNFINISHED_CHANGE } from "../../engine/index.js";
import { changedProperties } from "../../engine/spec/properties.js";
import { withUnpackedManifests } from "../packed-manifests.js";
import {
  type Checked,
  type Diffed,
  HalfMadeError,
  inPlace,
  keepingStateOnFailure,
  type Props,
  type Provider,
} from "../provider.js";
import { replacedFor } from "../replace-on-changes.js";
import { forgetUnrecorded, noteUnrecorded } from "../unrecorded.js";
import { renderedInputs } from "./addon-check.js";
import { checkOnCluster } from "./addon-dry-run.js";
import { checkImmutable, noteStayingClaims } from "./addon-immutable.js";
import {
  consentIn,
  consentToDelete,
  failureToDelete,
  forgetSuccessor,
  isClusterGone,
  noteSuccessor,
  refuseLossyReplacement,
  refuseToPartWithPasswords,
} from "./addon-removal.js";
import { watchingArguments } from "./addon-replacement.js";
import { noteChecked } from "./addon-run.js";
import { storedSchemasIn, withSchemasOf, withSummaries } from "./addon-schemas.js";
import { objectsIn, refreshed, sealed, withoutSecrets } from "./addon-secrets.js";
import { addonIn, inSession } from "./addon-session.js";
import { sharedIn } from "./addon-shared.js";
import { A_GLANCE, clusterIdIn } from "./addon-target.js";
import { randomId } from "./stack-identity.js";

/** The arguments that matter though no object changes. */
const STORED = ["kubeconfig", "context", "createNamespace", "skipAwait", "timeoutSeconds"];

const INTERRUPTED = "the cluster has been changed by a run that Pulumi did not record";

const ownerIdIn = (props: Props): string | undefined => (props.__owner as Owner | undefined)?.id;

const BLIND = "The cluster did not answer while the chart was rendered, so nothing was applied. Run `pulumi up` again.";

async function install(operation: Operation, inputs: Props, state: Props = {}): Promise<{ id: string; outs: Props }> {
  const [{ id }, run] = [inputs.__owner as Owner, randomId()];
  let hasBegun = false;
  forgetSuccessor(inputs);
  try {
    const { resources, applied } = await inSession(operation, inputs, async (session, given) => {
      if (inputs.__isBlind) throw new Error(BLIND);
      const record = recordIn((inputs.__kept ?? {}) as Kept);
      const addon = {
        ...given,
        objects: mapObjects(given.objects, withSchemas),
        run,
        formerlyShared: sharedIn(state),
        release: record?.release,
        generated: record?.generated,
      };
      if (ownerIdIn(state) !== id) noteUnrecorded(id);
      if (state.__owner && ownerIdIn(state) !== id) await inherit(session, addonIn(state, operation), addon);
      // Until the inventory has the edits, only the old state tells what they are.
      hasBegun = !state.__owner;
      const onBegun = (): void => {
        hasBegun = true;
      };
      const previous = state.__owner ? withSchemasOf(addon.objects, inputs, state) : undefined;
      return converge({ ...session, consent: consentIn(inputs) }, { ...addon, previous, onBegun });
    });
    const __storedSchemas = storedSchemas(objectsIn(inputs), applied, storedSchemasIn(state));
    return { id, outs: sealed({ ...inputs, resources, __run: run, __storedSchemas }) };
  } catch (error) {
    const message = withoutSecrets(error, inputs);
    if (error instanceof UnreachableError) throw new Error(`${message}\nIf it is stopped or paused, start it first.`);
    if (!hasBegun) throw new Error(message);
    const resources = Object.values(objectsIn(inputs)).map(referenceTo);
    throw new HalfMadeError(
      id,
      sealed({ ...inputs, resources, __unfinished: true, __storedSchemas: state.__storedSchemas }),
      message,
    );
  }
}

/** Whether a run has written to the cluster since the state was recorded. Pulumi keeps no trace of a killed one. */
function wasInterrupted(operation: Operation, state: Props, news: Props): Promise<boolean> {
  const lastRun = inSession(operation, news, (session, { owner }) => readInventory(session, owner.id), A_GLANCE);
  const recorded = ownerIdIn(state) === ownerIdIn(news) ? state.__run : undefined;
  return lastRun.then(
    (inventory) => inventory?.run !== recorded,
    () => false,
  );
}

export const provider: Provider = {
  async check(operation, stored, packed): Checked {
    const [olds, news] = [withSummaries(stored), withUnpackedManifests(packed)];
    const { __isPreview, __preview, ...given } = news;
    const inputs = await renderedInputs(operation, olds, given).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw new Error(withoutSecrets(error, news));
      throw new InputError(error.problems.map((problem) => withoutSecrets(problem, news)));
    });
    noteChecked(news, inputs);
    if (!olds.__owner) noteSuccessor(inputs);
    const marked = watchingArguments(olds, news, { ...inputs, __mark: ownerIdIn(news) });
    if (replacedFor(marked).length === 0) {
      await checkImmutable(operation, olds, inputs);
      if (__isPreview) await checkOnCluster(operation, olds, marked, __preview as object);
    }
    if (__isPreview) noteStayingClaims(operation, olds, inputs);
    return { inputs: sealed(marked) };
  },

  async diff(operation, _id, state, news): Diffed {
    // While it plans a replacement of the cluster, Pulumi asks again without a `check`.
    const loses = "__cluster" in news && "__cluster" in state && clusterIdIn(state) !== clusterIdIn(news);
    const moves = loses || state.__target !== news.__target || news.kubeconfig === UNKNOWN;
    const replaces = [...(moves ? ["cluster"] : []), ...replacedFor(news)];
    if (replaces.length > 0) {
      // When it does, the cluster's own guard has had its say, with newer arguments than these.
      const isUnchecked = news.__cluster === UNKNOWN && news.__target !== UNKNOWN;
      if (!isUnchecked) await refuseLossyReplacement(operation, state, news);
      noteSuccessor(news, state);
      return { changes: true, replaces, deleteBeforeReplace: true };
    }
    const rendering = ({ objects, hooks, __secretPaths }: Props): unknown => [objects, hooks, __secretPaths];
    const settings = changedProperties(addonSchema, state, news).map(({ name }) => name);
    const stored = [...STORED, ...(news.createNamespace ? ["namespace"] : [])];
    const edited =
      (state.__shared !== undefined && !isDeepStrictEqual(state.__shared, news.__shared)) ||
      settings.some((name) => stored.includes(name)) ||
      clusterIdIn(state) !== clusterIdIn(news) ||
      !isDeepStrictEqual(rendering(withSummaries(state)), rendering(news));
    if (state.__unfinished) return inPlace(edited, [UNFINISHED_CHANGE]);
    return inPlace(edited, !edited && (await wasInterrupted(operation, state, news)) ? [INTERRUPTED] : []);
  },

  migrated: withSummaries,

  create: (operation, inputs) => install(operation, inputs),
  update: (operation, _id, state, news) => install(operation, news, state),

  read: (operation, id, state) =>
    keepingStateOnFailure(operation, id, sealed(state), async () => {
      const objects = await inSession(operation, state, (session, addon) =>
        refreshSummarised(session, addon, storedSchemasIn(state)),
      ).catch((error: unknown) => {
        throw new Error(withoutSecrets(error, state));
      });
      if (isDeepStrictEqual(objects, state.objects)) return { props: sealed(state) };
      const { resources: _, __unfinished: __, __run: ___, __storedSchemas: ____, ...inputs } = state;
      const isUnfinished = state.__unfinished === true || (await wasInterrupted(operation, state, state));
      const found = refreshed(state, objects, isUnfinished);
      return { props: sealed({ ...state, ...found }), inputs: sealed({ ...inputs, ...found, __hasDrifted: true }) };
    }),

  async delete(operation, _id, state): Promise<void> {
    const [consent, { id, name }] = [consentToDelete(state), state.__owner as Owner];
    try {
      await inSession(operation, state, async (session, addon) => {
        await refuseToPartWithPasswords(session, addon, state, consent);
        // What the program declares no longer matters once it has ended.
        await remove({ ...session, consent }, consent.destroying ? { ...addon, others: undefined } : addon);
      });
    } catch (error) {
      if (!(await isClusterGone(error, state, operation))) throw failureToDelete(error, state);
      operation.warn(`The cluster of "${name}" is not there, so nothing was deleted.`);
    }
    forgetUnrecorded(id);
  },
};
