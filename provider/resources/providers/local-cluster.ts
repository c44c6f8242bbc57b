import { renderClusterAddons } from "../../engine/addons/cluster-set.js";
import type { Manifests } from "../../engine/addons/manifest.js";
import { InputError } from "../../engine/base/errors.js";
import { fingerprint } from "../../engine/base/fingerprint.js";
import type { Operation } from "../../engine/base/operation.js";
import { UNKNOWN } from "../../engine/base/unknown.js";
import { listedMachines } from "../../engine/cluster/desired-state.js";
import {
  hasFixedControlPlane,
  keepingNames,
  type NodeNames,
  namesIn,
  refuseMovedApi,
  withNames,
} from "../../engine/cluster/node-names.js";
import type { DeclaredCluster } from "../../engine/cluster/reconcile.js";
import { factoryOf } from "../../engine/drivers/index.js";
import { hostKindOf, nodeFilesVersion } from "../../engine/node/node-files.js";
import { type ClusterSpec, clusterSchema, mountsIn } from "../../engine/spec/cluster.js";
import { askedDriver, traitsOf } from "../../engine/spec/drivers.js";
import type { Identity } from "../../engine/spec/identity.js";
import { identityChanges } from "../../engine/spec/identity-changes.js";
import type { HostKeyPins } from "../../engine/spec/machine.js";
import { changedProperties } from "../../engine/spec/properties.js";
import { parse, validate } from "../../engine/spec/validate.js";
import { versionChangeProblem } from "../../engine/spec/version.js";
import { asSecret } from "../envelope.js";
import {
  argumentsIn,
  type Checked,
  type Created,
  type Diffed,
  HalfMadeError,
  inPlace,
  keepingStateOnFailure,
  type Props,
  type Provider,
  type Updated,
  unfinished,
  withProblems,
} from "../provider.js";
import { addonInputs, addonsOf, withOutline } from "./cluster-addons.js";
import { exactVersion } from "./cluster-version.js";
import { checkCluster, deletionIntentOf, guardReplacement } from "./data-guard.js";
import { checkAuthorities, checkMounts, identityIn, imageContents, partOf } from "./environment.js";
import { redacting, withoutSecrets } from "./redaction.js";
import { componentInputs } from "./restarts.js";

const whole = (): Promise<typeof import("../../engine/cluster/reconcile.js")> =>
  import("../../engine/cluster/reconcile.js");

const file = (): Promise<typeof import("./kubeconfig-file.js")> => import("./kubeconfig-file.js");

/** Release 0.1 stored `addonObjects`. */
const argsIn = (inputs: Props): Props =>
  argumentsIn(inputs, ["addonOutline", "addonObjects", "imageContents", "components"]);
const clusterIdIn = (props: Props): string | undefined => identityIn(props)?.clusterId;
const problemsIn = (state: Props): string[] => (state.problems ?? []) as string[];

/** `state` has the machines that the cluster had, their names and their keys. */
function describe(
  args: Props,
  { __identity, __exactVersion }: Props,
  addons: unknown,
  state: Props = {},
): DeclaredCluster {
  const specOf = (given: unknown): ClusterSpec =>
    withNames(parse(clusterSchema, given), state.__nodeNames as NodeNames);
  const [identity, spec] = [__identity as Identity, specOf(args)];
  const knownMachines = {
    desired: listedMachines(spec, identity.name),
    others: state.__args ? listedMachines(specOf(state.__args), identity.name) : (identity.machines?.first ?? []),
    hostKeys: { ...((state.__hostKeys as HostKeyPins | undefined) ?? identity.machines?.hostKeys) },
  };
  return {
    identity,
    spec,
    knownMachines,
    version: String(__exactVersion),
    addons: (addons ?? {}) as Record<string, Manifests>,
  };
}

const pinsOf = ({ identity, knownMachines }: DeclaredCluster): Props =>
  identity.machines ? { __hostKeys: knownMachines.hostKeys } : {};

const wayOut = (name: string): string =>
  `Undo the edit, or give the resource the option replaceOnChanges: ["${name}"] to get a new, empty cluster.`;

function movedEndpoint(news: Props): string[] {
  const identity = identityIn(news);
  const asked = partOf(news, "controlPlanes")?.controlPlanes[0]?.address;
  const actual = identity && hasFixedControlPlane(identity) ? identity.machines?.internalApi.host : undefined;
  return asked && actual && asked !== actual
    ? [`controlPlanes: the API's address is ${actual}, and cannot move. ${wayOut("controlPlanes")}`]
    : [];
}

/** Asks the machines that are reached in a new way which nodes they are. */
async function recognised(cluster: DeclaredCluster, operation: Operation): Promise<DeclaredCluster> {
  await refuseMovedApi(cluster, wayOut("controlPlanes"), operation);
  return keepingNames(cluster, operation);
}

/** Only the state tells how the control plane was last reached. */
async function refuseMovedControlPlane(state: Props, news: Props, operation: Operation): Promise<void> {
  if (!identityIn(news)?.machines || !partOf(news, "driver", "controlPlanes", "nodeDefaults")) return;
  const { driver, controlPlanes, nodeDefaults } = news;
  const cluster = describe({ driver, controlPlanes, nodeDefaults }, news, {}, state);
  await refuseMovedApi(cluster, wayOut("controlPlanes"), operation);
}

function refusals(news: Props, { projectDirectory }: Operation): string[] {
  const identity = identityIn(news);
  return (identity ? identityChanges(identity, argsIn(news), projectDirectory) : [])
    .filter(({ change, isKnown }) => change === "refused" && isKnown)
    .map(({ name }) => `${name}: cannot change while the cluster lives. ${wayOut(name)}`);
}

/** Only the outputs tell what runs: after a failed upgrade, the old inputs hold the version that was asked for. */
function refuseDowngrade({ __exactVersion: running }: Props, news: Props): void {
  const asked = news.__exactVersion;
  const objection = asked !== UNKNOWN && versionChangeProblem(String(running), String(asked));
  const name = news.nodeImage && !news.kubernetesVersion ? "nodeImage" : "kubernetesVersion";
  if (objection) throw new InputError([`${name}: ${objection} ${wayOut(name)}`]);
}

function warnOfEvenCount(olds: Props, { controlPlanes: { length } }: ClusterSpec, operation: Operation): void {
  const before = clusterSchema.safeParse(argsIn(olds)).data?.controlPlanes.length;
  if (length % 2 === 1 || length === before) return;
  operation.warn(`controlPlanes: ${length} tolerate no more failures than ${length - 1}. An odd number is better.`);
}

/** Stands for what `check` has made of the arguments. It can change though they do not. */
async function findingsIn(inputs: Props): Promise<string> {
  const addons = (await addonsOf(inputs)) ?? UNKNOWN;
  return fingerprint([addons, inputs.imageContents, inputs.__mounts, inputs.__authorities, inputs.components]);
}

/** Whether the hosts have ever had Kubernetes. */
const hasRun = (state: Props): boolean => state.__args !== undefined && !state.__neverRan;

/** The arguments go under one secret key, since any of them may have been a secret. */
async function stateAfter(
  state: Props,
  inputs: Props,
  cluster: DeclaredCluster,
  nodes: unknown,
  operation: Operation,
): Promise<Props> {
  const usesFile = inputs.kubeconfigFile || state.kubeconfigPath;
  return {
    __provider: inputs.__provider,
    __identity: inputs.__identity,
    __exactVersion: inputs.__exactVersion,
    __args: asSecret(argsIn(inputs)),
    __findings: await findingsIn(inputs),
    __neverRan: (!cluster.spec.kubernetes && !hasRun(state)) || undefined,
    ...pinsOf(cluster),
    __nodeNames: cluster.identity.machines && namesIn(cluster.spec),
    __nodeFiles: cluster.spec.state === "running" ? nodeFilesVersion(hostKindOf(cluster.identity)) : state.__nodeFiles,
    kubernetesVersion: inputs.__exactVersion,
    imageContents: inputs.imageContents ?? {},
    kubeconfigPath: usesFile ? await (await file()).publish(state, inputs, operation) : undefined,
    nodes,
  };
}

/** Whether the cluster can stay stopped or paused through an update. */
async function staysDown(state: Props, news: Props, { state: power }: ClusterSpec): Promise<boolean> {
  const edits = changedProperties(clusterSchema, state.__args, argsIn(news));
  const needsApi = edits.some(
    ({ name, change }) => ["in place", "rolling"].includes(change) && !["state", "kubeconfigFile"].includes(name),
  );
  if (needsApi || state.__findings !== (await findingsIn(news)) || state.__unfinished) return false;
  // Only what runs can be paused.
  const mayRun = parse(clusterSchema, state.__args).state !== "stopped" && problemsIn(state).length === 0;
  return power === "stopped" || (power === "paused" && mayRun);
}

/** The addons as the state has them. After a refresh that found a problem there are none, and all drift is mended. */
async function unmendedAddons(state: Props): Promise<Record<string, Manifests> | undefined> {
  if (problemsIn(state).length > 0) return undefined;
  return renderClusterAddons(parse(clusterSchema, state.__args).addons, String(state.__exactVersion));
}

/** Why a cluster that runs needs work, though its program is the same. */
async function outsideReasons(state: Props, operation: Operation): Promise<string[]> {
  const { identity, spec, knownMachines } = describe(state.__args as Props, state, {}, state);
  if (spec.state !== "running") return [];
  if (state.__nodeFiles !== nodeFilesVersion(hostKindOf(identity))) {
    return ["this release of the package has other scripts for the nodes. No pod restarts"];
  }
  if (!traitsOf(identity.driver).isRemote) return [];
  const hasMoved = await (await factoryOf(identity.driver)).hasUserMoved?.(identity, knownMachines, operation);
  return hasMoved ? ["this machine has a new address, which the firewall rules have to let in"] : [];
}

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    const spec = validate(clusterSchema, argumentsIn(news));
    const version = await exactVersion(news, news, operation);
    const before = clusterIdIn(olds) === clusterIdIn(news) ? olds : {};
    const problems = [...refusals(news, operation), ...movedEndpoint(news)];
    if (problems.length > 0) throw new InputError(problems);
    await checkCluster(olds, news, operation);
    if (spec) warnOfEvenCount(olds, spec, operation);
    const nodes = partOf(news, "driver", "nodeDefaults", "controlPlanes", "workers");
    const findings = {
      __exactVersion: version,
      // For `localcluster bundle`. A preview hides the nodes when they hold a login.
      __driver: nodes && askedDriver(nodes),
      ...(await componentInputs(before, news, version, operation)),
      ...(await addonInputs({ ...news, __exactVersion: version })),
      imageContents: await imageContents(news.images, olds.imageContents, news, operation),
      __authorities: checkAuthorities(news, operation),
      __mounts: nodes && (await checkMounts(mountsIn(nodes), news, operation)),
    };
    return { inputs: { ...news, ...findings } };
  },

  async diff(operation, _id, state, news): Diffed {
    if (clusterIdIn(state) !== clusterIdIn(news)) {
      await guardReplacement(state.__identity as Identity, news, hasRun(state), operation);
      return { changes: true, replaces: ["__identity"], deleteBeforeReplace: true };
    }
    refuseDowngrade(state, news);
    await refuseMovedControlPlane(state, news, operation);
    const edited = changedProperties(clusterSchema, state.__args, argsIn(news)).length > 0;
    const problems = problemsIn(state);
    const reasons = problems.length > 0 || edited ? problems : await outsideReasons(state, operation);
    return inPlace(edited || state.__findings !== (await findingsIn(news)), reasons);
  },

  migrated: withOutline,

  // A failure records nothing. The identity is recorded, and by it the next `up` adopts, and `destroy` sweeps.
  async create(operation, inputs): Created {
    const cluster = await recognised(describe(argsIn(inputs), inputs, await addonsOf(inputs)), operation);
    const nodes = await (await whole())
      .reconcile(cluster, false, redacting(operation, inputs))
      .catch((error: unknown) => {
        throw new Error(withoutSecrets(error, inputs));
      });
    return { id: cluster.identity.clusterId, outs: await stateAfter({}, inputs, cluster, nodes, operation) };
  },

  read: (operation, id, state) =>
    keepingStateOnFailure(operation, id, state, async () => {
      const { addons } = parse(clusterSchema, state.__args);
      const objects = await renderClusterAddons(addons, String(state.__exactVersion));
      const found = await (await whole()).driftOfCluster(
        describe(state.__args as Props, state, objects, state),
        hasRun(state),
        operation,
      );
      const ofFile = state.kubeconfigPath ? (await file()).kubeconfigProblems(state) : [];
      return withProblems(operation, state, [...found, ...ofFile]);
    }),

  async update(operation, id, state, news): Updated {
    const cluster = await recognised(describe(argsIn(news), news, await addonsOf(news), state), operation);
    const { reconcile, keepDown } = await whole();
    try {
      const nodes = (await staysDown(state, news, cluster.spec))
        ? await keepDown(cluster, operation).then(() => state.nodes)
        : await reconcile(
            { ...cluster, previousAddons: await unmendedAddons(state) },
            hasRun(state),
            redacting(operation, news),
          );
      return { outs: await stateAfter(state, news, cluster, nodes, operation) };
    } catch (error) {
      throw new HalfMadeError(
        id,
        unfinished({ ...state, ...pinsOf(cluster), __args: asSecret(state.__args) }),
        withoutSecrets(error, news),
      );
    }
  },

  async delete(operation, _id, state): Promise<void> {
    const { removeHosts } = await import("../../engine/cluster/lifecycle.js");
    const { identity, knownMachines, spec } = describe(state.__args as Props, state, {}, state);
    await removeHosts(
      identity,
      { ...knownMachines, desired: [] },
      spec.timeoutSeconds,
      deletionIntentOf(state, hasRun(state)),
      operation,
    );
    if (state.kubeconfigPath) await (await file()).withdraw(state, operation);
  },
};
