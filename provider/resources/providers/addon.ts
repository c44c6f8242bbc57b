import { isDeepStrictEqual } from "node:util";
import { type Addon, converge } from "../../engine/addons/converge.js";
import type { Claims, Owner } from "../../engine/addons/live/ownership.js";
import { type Session, UnreachableError, withSession } from "../../engine/addons/live/session.js";
import { referenceTo } from "../../engine/addons/manifest.js";
import { refresh } from "../../engine/addons/refresh.js";
import { remove } from "../../engine/addons/remove.js";
import { addonSchema } from "../../engine/addons/spec.js";
import { type KubeContext, MissingContextError } from "../../engine/kubernetes/kubeconfig.js";
import type { Operation } from "../../engine/operation.js";
import { changedProperties } from "../../engine/spec/properties.js";
import { flag, timeoutSeconds } from "../../engine/spec/scalars.js";
import { UNKNOWN } from "../../engine/spec/unknown.js";
import { InputError } from "../../engine/spec/validate.js";
import { announcedAddons } from "../claims.js";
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
import { renderedInputs } from "./addon-check.js";
import { checkImmutable } from "./addon-immutable.js";
import { watchingArguments } from "./addon-replacement.js";
import { objectsIn, redactorFor, sealed, withoutSecrets } from "./addon-secrets.js";
import { contextOf, type LinkedCluster } from "./addon-target.js";

/** The arguments that matter though no object changes. */
const STORED = ["kubeconfig", "context", "createNamespace", "skipAwait", "timeoutSeconds"];

/** What the program's other addons declare for the same cluster. */
async function claimsOfOthers(operation: Operation, inputs: Props): Promise<Claims> {
  const { name: own } = inputs.__owner as Owner;
  const quiet = { ...operation, status: () => undefined };
  const [declared, pending]: [Claims["declared"][number][], string[]] = [[], []];
  for (const { name, inputs: theirs } of await announcedAddons(String(inputs.__channel))) {
    if ((theirs?.__owner as Owner | undefined)?.id === inputs.__mark || (!theirs && name === own)) continue;
    const other = theirs && (await renderedInputs(quiet, {}, theirs).catch(() => undefined));
    if (!other) pending.push(name);
    else if (other.__target === inputs.__target) declared.push({ name, objects: Object.values(objectsIn(other)) });
  }
  return { declared, pending };
}

function inSession<T>(
  operation: Operation,
  props: Props,
  task: (session: Session, addon: Addon) => Promise<T>,
): Promise<T> {
  const context = contextOf(props, operation) as KubeContext;
  const waiting = {
    timeoutSeconds: timeoutSeconds.parse(props.timeoutSeconds ?? props.__timeoutSeconds ?? undefined),
    skipAwait: flag.parse(props.skipAwait ?? false),
  };
  let claims: Promise<Claims> | undefined;
  const addon: Addon = {
    owner: props.__owner as Owner,
    objects: objectsIn(props),
    hooks: objectsIn(props, "hooks"),
    createNamespace: flag.parse(props.createNamespace ?? false) ? String(props.namespace).trim() : undefined,
    claims: () => (claims ??= claimsOfOthers(operation, props)),
  };
  const redacted = redactorFor(props);
  const status = (text: string): void => operation.status(redacted(text));
  return withSession(context, waiting, { ...operation, status }, (session) => task(session, addon));
}

async function install(operation: Operation, inputs: Props): Promise<{ id: string; outs: Props }> {
  const { id } = inputs.__owner as Owner;
  try {
    const { resources } = await inSession(operation, inputs, converge);
    return { id, outs: sealed({ ...inputs, resources }) };
  } catch (error) {
    const message = withoutSecrets(error, inputs);
    if (error instanceof UnreachableError) throw new Error(`${message}\nIf it is stopped or paused, start it first.`);
    const resources = Object.values(objectsIn(inputs)).map(referenceTo);
    throw new HalfMadeError(id, sealed({ ...inputs, resources, __unfinished: true }), message);
  }
}

/** Of a `LocalCluster` its engine can say. Of another, only that nothing, or something else, is at its address. */
async function isClusterGone(error: unknown, state: Props, operation: Operation): Promise<boolean> {
  if (!(error instanceof UnreachableError)) return error instanceof MissingContextError;
  if (!state.__cluster) return error.nothingThere;
  const { isLost } = await import("../../engine/cluster/life.js");
  return isLost(state.__cluster as LinkedCluster, operation);
}

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const inputs = await renderedInputs(operation, olds, news).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw new Error(withoutSecrets(error, news));
      throw new InputError(error.problems.map((problem) => withoutSecrets(problem, news)));
    });
    const marked = watchingArguments(olds, news, { ...inputs, __mark: (news.__owner as Owner).id });
    if (replacedFor(marked).length === 0) await checkImmutable(operation, olds, inputs);
    return { inputs: sealed(marked) };
  },

  async diff(_operation, _id, state, news): Diffed {
    const clusterOf = (props: Props): unknown => (props.__cluster as LinkedCluster | undefined)?.clusterId;
    // While it plans a replacement of the cluster, Pulumi asks again without a `check`.
    const loses = "__cluster" in news && "__cluster" in state && clusterOf(state) !== clusterOf(news);
    const moves = loses || state.__target !== news.__target || news.kubeconfig === UNKNOWN;
    const replaces = [...(moves ? ["cluster"] : []), ...replacedFor(news)];
    if (replaces.length > 0) return { changes: true, replaces, deleteBeforeReplace: true };
    const rendering = ({ objects, hooks, __secretPaths }: Props): unknown => [objects, hooks, __secretPaths];
    const settings = changedProperties(addonSchema, state, news).map(({ name }) => name);
    const stored = [...STORED, ...(news.createNamespace ? ["namespace"] : [])];
    const edited = settings.some((name) => stored.includes(name)) || clusterOf(state) !== clusterOf(news);
    return inPlace(edited || !isDeepStrictEqual(rendering(state), rendering(news)), state.__unfinished === true);
  },

  create: install,
  update: (operation, _id, _state, news) => install(operation, news),

  read: (operation, id, state) =>
    keepingStateOnFailure(operation, id, sealed(state), async () => {
      const objects = await inSession(operation, state, refresh).catch((error: unknown) => {
        throw new Error(withoutSecrets(error, state));
      });
      if (isDeepStrictEqual(objects, state.objects)) return { props: sealed(state) };
      const { resources: _, __unfinished: __, ...inputs } = state;
      return { props: sealed({ ...state, objects }), inputs: sealed({ ...inputs, objects }) };
    }),

  async delete(operation, _id, state): Promise<void> {
    try {
      await inSession(operation, state, remove);
    } catch (error) {
      if (await isClusterGone(error, state, operation)) {
        return operation.warn(
          `The cluster of "${(state.__owner as Owner).name}" is not there, so nothing was deleted.`,
        );
      }
      const advice = "\nStart the cluster. If it is gone for good, drop the addon with `pulumi state delete`.";
      throw new Error(withoutSecrets(error, state) + (error instanceof UnreachableError ? advice : ""));
    }
  },
};
