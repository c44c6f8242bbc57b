import { renderClusterAddons } from "../../engine/addons/cluster-set.js";
import type { Manifests } from "../../engine/addons/manifest.js";
import type { WholeCluster } from "../../engine/cluster/whole.js";
import { messageOf } from "../../engine/errors.js";
import { fingerprint } from "../../engine/fingerprint.js";
import type { Identity } from "../../engine/identity.js";
import type { Operation } from "../../engine/operation.js";
import { type ClusterSpec, clusterSchema } from "../../engine/spec/cluster.js";
import { departuresFrom } from "../../engine/spec/identity-changes.js";
import { changedProperties } from "../../engine/spec/properties.js";
import { containsUnknown, UNKNOWN } from "../../engine/spec/unknown.js";
import { InputError, parse, validate } from "../../engine/spec/validate.js";
import { DEFAULT_VERSION } from "../../engine/spec/version.js";
import { asSecret } from "../envelope.js";
import {
  argumentsIn,
  type Checked,
  type Created,
  type Diffed,
  HalfMadeError,
  keepingStateOnFailure,
  type Props,
  type Provider,
  type Updated,
} from "../provider.js";
import { wantedVersion } from "./cluster-version.js";

const whole = (): Promise<typeof import("../../engine/cluster/whole.js")> => import("../../engine/cluster/whole.js");

const argsIn = (inputs: Props): Props => argumentsIn(inputs, ["addonObjects"]);
const clusterIdIn = ({ __identity }: Props): string | undefined => (__identity as Identity | undefined)?.clusterId;
const problemsIn = (state: Props): string[] => (state.problems ?? []) as string[];

function describe(args: Props, { __identity, __exactVersion }: Props, addons: unknown): WholeCluster {
  return {
    identity: __identity as Identity,
    version: String(__exactVersion),
    spec: parse(clusterSchema, args),
    addons: (addons ?? {}) as Record<string, Manifests>,
  };
}

function refusals(olds: Props, news: Props, version: string): string[] {
  if (clusterIdIn(news) === undefined) return [];
  const advice = (name: string): string =>
    `Undo the edit, or give the resource the option replaceOnChanges: ["${name}"] to get a new, empty cluster.`;
  const fixed = departuresFrom(news.__identity as Identity, argsIn(news))
    .filter(({ change, isKnown }) => change === "refused" && isKnown)
    .map(({ name }) => `${name}: cannot change while the cluster lives. ${advice(name)}`);
  if (clusterIdIn(olds) !== clusterIdIn(news) || [UNKNOWN, olds.__exactVersion].includes(version)) return fixed;
  const runs = `the cluster runs ${olds.__exactVersion}, and this version of pulumi-localcluster cannot make it ${version}`;
  return [...fixed, `kubernetesVersion: ${runs}. ${advice("kubernetesVersion")}`];
}

function warnOfEvenCount(olds: Props, { controlPlanes: { length } }: ClusterSpec, operation: Operation): void {
  const before = clusterSchema.safeParse(argsIn(olds)).data?.controlPlanes.length;
  if (length % 2 === 1 || length === before) return;
  operation.warn(`controlPlanes: ${length} tolerate no more failures than ${length - 1}. An odd number is better.`);
}

/** The arguments go under one secret key, since any of them may have been a secret. */
const stateOf = (inputs: Props, nodes: unknown): Props => ({
  __provider: inputs.__provider,
  __identity: inputs.__identity,
  __exactVersion: inputs.__exactVersion,
  __args: asSecret(argsIn(inputs)),
  __addons: fingerprint(inputs.addonObjects ?? {}),
  kubernetesVersion: inputs.__exactVersion,
  nodes,
});

const hasOtherAddons = (state: Props, news: Props): boolean => state.__addons !== fingerprint(news.addonObjects ?? {});

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const spec = validate(clusterSchema, argumentsIn(news));
    const version =
      news.__exactVersion === UNKNOWN ? await wantedVersion(news, operation) : String(news.__exactVersion);
    const problems = refusals(olds, news, version);
    if (problems.length > 0) throw new InputError(problems);
    if (spec) warnOfEvenCount(olds, spec, operation);

    if (containsUnknown(news.addons)) return { inputs: { ...news, addonObjects: UNKNOWN } };
    const { addons } = parse(clusterSchema, { addons: news.addons });
    if (Object.keys(addons).length === 0) return { inputs: news };
    const objects = await renderClusterAddons(addons, version === UNKNOWN ? DEFAULT_VERSION : version);
    const isSecret = (news.__secrets as string[][]).some(([key]) => key === "addons");
    return { inputs: { ...news, addonObjects: isSecret ? asSecret(objects) : objects } };
  },

  async diff(_operation, _id, state, news): Diffed {
    if (clusterIdIn(state) !== clusterIdIn(news)) {
      return { changes: true, replaces: ["__identity"], deleteBeforeReplace: true };
    }
    const edited = changedProperties(clusterSchema, state.__args, argsIn(news)).length > 0;
    return { changes: edited || hasOtherAddons(state, news) || problemsIn(state).length > 0 };
  },

  // A failure records nothing. The identity is recorded, and by it the next `up` adopts, and `destroy` sweeps.
  async create(operation, inputs): Created {
    const cluster = describe(argsIn(inputs), inputs, inputs.addonObjects);
    const nodes = await (await whole()).bringAbout(cluster, false, operation);
    return { id: cluster.identity.clusterId, outs: stateOf(inputs, nodes) };
  },

  read: (operation, id, state) =>
    keepingStateOnFailure(operation, id, state, async () => {
      const { addons } = parse(clusterSchema, state.__args);
      const objects = await renderClusterAddons(addons, String(state.__exactVersion));
      const found = await (await whole()).problemsOfWhole(describe(state.__args as Props, state, objects), operation);
      for (const problem of found) operation.warn(problem);
      const problems = [...(state.__unfinished ? problemsIn(state).slice(0, 1) : []), ...found];
      return { props: { ...state, problems: problems.length > 0 ? problems : undefined } };
    }),

  async update(operation, id, state, news): Updated {
    const cluster = describe(argsIn(news), news, news.addonObjects);
    const { bringAbout, keepDown } = await whole();
    const edits = changedProperties(clusterSchema, state.__args, argsIn(news));
    const needsApi = edits.some(({ name, change }) => change === "in place" && name !== "state");
    const isSettled = !needsApi && !hasOtherAddons(state, news) && !state.__unfinished;
    // Only what runs can be paused.
    const mayRun = parse(clusterSchema, state.__args).state !== "stopped" && problemsIn(state).length === 0;
    const onlyPower = cluster.spec.state === "stopped" || (cluster.spec.state === "paused" && mayRun);
    try {
      if (!isSettled || !onlyPower) return { outs: stateOf(news, await bringAbout(cluster, true, operation)) };
      await keepDown(cluster, operation);
      return { outs: stateOf(news, state.nodes) };
    } catch (error) {
      // Even if the edit is undone, the next `up` has work to do.
      const unfinished = { __args: asSecret(state.__args), __unfinished: true, problems: ["an update did not finish"] };
      throw new HalfMadeError(id, { ...state, ...unfinished }, messageOf(error));
    }
  },

  async delete(operation, _id, state): Promise<void> {
    const { removeHosts } = await import("../../engine/cluster/life.js");
    await removeHosts(state.__identity as Identity, operation);
  },
};
