import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../engine/base/errors.js";
import { fingerprint } from "../../engine/base/fingerprint.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown, UNKNOWN, valueAt } from "../../engine/base/unknown.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import {
  commonStateOf,
  type DesiredNode,
  type DesiredState,
  desiredNode,
  listedMachines,
  machineOf,
} from "../../engine/cluster/desired-state.js";
import { KUBELET_KEYS } from "../../engine/node/kubeadm/components.js";
import { type ClusterSpec, clusterSchema } from "../../engine/spec/cluster.js";
import { severalControlPlanesProblem } from "../../engine/spec/driver-problems.js";
import { impliedDriver, traitsOf } from "../../engine/spec/drivers.js";
import type { Identity } from "../../engine/spec/identity.js";
import type { HostKeyPins } from "../../engine/spec/machine.js";
import { type KnownMachines, keyOf, type Machine } from "../../engine/spec/machine.js";
import { labelFrom } from "../../engine/spec/names.js";
import { clusterNodeSchema, MADE_NAME_LENGTH } from "../../engine/spec/node.js";
import { nodeProblems } from "../../engine/spec/node-problems.js";
import { machineKey, sshSchema } from "../../engine/spec/ssh.js";
import { parse, validate } from "../../engine/spec/validate.js";
import { asSecret } from "../envelope.js";
import {
  argumentsIn,
  type Checked,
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
import { markReplacement, replacedFor } from "../replace-on-changes.js";
import { noteCheck } from "./data-guard.js";
import { checkAuthorities, checkMounts, identityIn, imageContents, partOf } from "./environment.js";
import { firewallOutputs, hasOldFirewall, NEW_RULES } from "./firewall.js";
import { guardNewNode, type Leaving, removeNode, warnOfReplacement } from "./node-data-guard.js";
import { isAnotherMachine } from "./node-machine.js";
import { redacting, withoutSecrets } from "./redaction.js";

const argsIn = (inputs: Props): Props => argumentsIn(inputs, ["fromCluster", "imageContents"]);
const inputsIn = (state: Props): Props => state.__inputs as Props;

const clusterArgsIn = (inputs: Props): Props => ({ ...(inputs.__cluster as Props), ...(inputs.fromCluster as Props) });
const clusterSpecIn = (inputs: Props): ClusterSpec => parse(clusterSchema, clusterArgsIn(inputs));

const ownNameIn = (inputs: Props): unknown => inputs.name ?? labelFrom(`${inputs.__defaultName}`, MADE_NAME_LENGTH);

/** Nothing while an input that it depends on is unknown. */
function nodeIn(inputs: Props): DesiredNode | undefined {
  const ofRole = inputs.role === "control-plane" ? (["workers", "scheduleOnControlPlanes"] as const) : [];
  const cluster = partOf(
    clusterArgsIn(inputs),
    "nodeDefaults",
    "containerRuntime",
    "runtimeOptions",
    "nodeImage",
    ...KUBELET_KEYS,
    ...ofRole,
  );
  if (!cluster || containsUnknown(argsIn(inputs))) return undefined;
  const own = parse(clusterNodeSchema, { ...argsIn(inputs), name: ownNameIn(inputs) });
  return desiredNode([identityIn(inputs)?.name ?? [], own.name].flat().join("-"), own.role, own, cluster);
}

function desiredIn(inputs: Props): DesiredState {
  const node = nodeIn(inputs) as DesiredNode;
  return {
    scope: node.role,
    owner: fingerprint([inputs.__mark, node.name]),
    nodes: [node],
    established: true,
    ...commonStateOf(clusterSpecIn(inputs)),
  };
}

/** The machines through which a node finds the rest of its cluster. */
function controlPlanesIn(inputs: Props): Machine[] | undefined {
  const identity = identityIn(inputs);
  const spec = identity?.machines && partOf(clusterArgsIn(inputs), "controlPlanes", "nodeDefaults");
  return spec && listedMachines(spec, identity.name);
}

function knownMachinesIn(inputs: Props, state: Props): KnownMachines {
  const { nodes, owner } = desiredIn(inputs);
  const hostKeys = { ...(state.__hostKeys as HostKeyPins), ...(inputs.__clusterHostKeys as HostKeyPins) };
  const former = state.__inputs && identityIn(inputs)?.machines ? desiredIn(inputsIn(state)).nodes : [];
  const others = [...former.map((node) => machineOf(node, owner)), ...(controlPlanesIn(inputs) ?? [])];
  return { desired: nodes.map((node) => machineOf(node, owner)), others, hostKeys };
}

async function open(inputs: Props, knownMachines: KnownMachines, operation: Operation): Promise<Cluster> {
  const { openCluster } = await import("../../engine/cluster/cluster.js");
  return openCluster(
    identityIn(inputs) as Identity,
    String(inputs.__exactVersion),
    clusterSpecIn(inputs),
    operation,
    knownMachines,
  );
}

function leaving(inputs: Props, state: Props, operation: Operation): Leaving {
  const { desired, others, hostKeys } = knownMachinesIn(inputs, state);
  const knownMachines = { desired: [], others: [...desired, ...others], hostKeys };
  return { inputs, desired: { ...desiredIn(inputs), nodes: [] }, open: () => open(inputs, knownMachines, operation) };
}

/** All that the node is given. What is unknown is left out, and so differs. */
function meaningOf(inputs: Props): unknown {
  const spec = partOf(clusterArgsIn(inputs), "registries", "addons", "images", "kubernetes", "proxy");
  return [
    nodeIn(inputs),
    spec && [commonStateOf(spec), spec.proxy],
    controlPlanesIn(inputs),
    ...[inputs.imageContents, inputs.__mounts, inputs.__authorities, inputs.__exactVersion],
  ];
}

/** It leaves out the credentials, which may be unknown without the machine being another. */
function machineIn(inputs: Props): string {
  const where = (ssh: unknown): unknown =>
    typeof ssh === "object" && ssh !== null
      ? { host: valueAt(ssh, ["host"]), port: valueAt(ssh, ["port"]), proxy: where(valueAt(ssh, ["proxy"])) }
      : (ssh ?? undefined);
  const [own, shared] = [inputs.ssh, valueAt(inputs, ["fromCluster", "nodeDefaults", "ssh"])];
  const access = sshSchema.safeParse(where(own)).data;
  const defaults = sshSchema.safeParse({ ...(where(shared) as object), host: "any" }).data;
  if (!access) return String(own ?? "");
  return machineKey({ host: access.host, port: access.port ?? defaults?.port, proxy: access.proxy ?? defaults?.proxy });
}

const isEdited = (state: Props, news: Props): boolean =>
  !isDeepStrictEqual(meaningOf(inputsIn(state)), meaningOf(news));

async function hasAnotherMachine(state: Props, news: Props, operation: Operation): Promise<boolean> {
  const olds = inputsIn(state);
  if (machineIn(olds) === machineIn(news)) return false;
  // Nothing else has to be known for a login.
  const fromCluster = { nodeDefaults: { ssh: valueAt(news, ["fromCluster", "nodeDefaults", "ssh"]) } };
  const node = nodeIn({ ...olds, ssh: news.ssh, address: news.address, fromCluster });
  const machine = node && machineOf(node, desiredIn(olds).owner);
  return isAnotherMachine(identityIn(olds) as Identity, knownMachinesIn(olds, state), machine, operation);
}

const gainsOwnDeletion = (state: Props, news: Props): boolean =>
  Boolean(inputsIn(state).__deletedWithCluster && !news.__deletedWithCluster);

function problemsOfNode(node: DesiredNode, inputs: Props): string[] {
  const { driver, machines } = identityIn(inputs) ?? { driver: impliedDriver([node]) };
  // Before its cluster is made, the driver is not known.
  if (!driver) return nodeProblems(node.name, node.role, { ...node, sysctls: {}, firewall: undefined });
  if (traitsOf(driver).isThisMachine)
    return [`cluster: with the driver "${driver}", this machine is the only node. Remove this one.`];
  const isShared = !machines || Boolean(machines.virtualIp ?? machines.endpoint);
  const several = node.role === "control-plane" && severalControlPlanesProblem(driver, isShared);
  return [...nodeProblems(node.name, node.role, node, driver), ...(several ? [`role: ${several}`] : [])];
}

async function join(operation: Operation, inputs: Props, before: Props = {}): Promise<{ id: string; outs: Props }> {
  const { converge } = await import("../../engine/cluster/converge.js");
  const [knownMachines, desired] = [knownMachinesIn(inputs, before), desiredIn(inputs)];
  const cluster = await open(inputs, knownMachines, operation);
  const { name, role } = desired.nodes[0] as DesiredNode;
  const { __provider, ...kept } = inputs;
  const state = { __provider, __inputs: asSecret(kept), __hostKeys: knownMachines.hostKeys, nodeName: name, role };
  try {
    const [host] = await converge(cluster, desired, redacting(operation, inputs), clusterSpecIn(inputs));
    return { id: name, outs: { ...state, ...firewallOutputs(inputs), address: host?.addresses[0] } };
  } catch (error) {
    const hosts = await cluster.driver.hosts().catch(() => []);
    const host = hosts.find(({ owner, power }) => owner === desired.owner && power !== "unreachable");
    // The state keeps the old way to the machine until the new one has led there.
    const isReached = !host?.machine || knownMachines.desired.some((machine) => keyOf(machine) === host.machine);
    if (!host || !isReached) throw new Error(withoutSecrets(error, inputs));
    throw new HalfMadeError(name, unfinished({ ...state, address: host.addresses[0] }), withoutSecrets(error, inputs));
  }
}

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    noteCheck(news);
    validate(clusterNodeSchema, argsIn(news));
    // A renamed resource keeps its node.
    const pinned = { __defaultName: olds.__defaultName ?? news.__defaultName, __mark: olds.__mark ?? news.__mark };
    const inputs = { ...news, ...pinned };
    const node = nodeIn(inputs);
    const problems = node ? problemsOfNode(node, inputs) : [];
    if (problems.length > 0) throw new InputError(problems);
    if (Object.keys(olds).length === 0 && !containsUnknown(inputs))
      await warnOfReplacement(leaving(inputs, {}, operation), operation);
    const findings = {
      imageContents: await imageContents((news.fromCluster as Props).images, olds.imageContents, news, operation),
      __authorities: checkAuthorities(clusterArgsIn(news), operation),
      __mounts: node && (await checkMounts(node.mounts, news, operation)),
    };
    return { inputs: markReplacement(olds, { ...inputs, ...findings }) };
  },

  async diff(operation, _id, state, news): Diffed {
    const olds = inputsIn(state);
    const key = (inputs: Props): Props => ({
      cluster: identityIn(inputs)?.clusterId ?? UNKNOWN,
      name: String(ownNameIn(inputs)).trim(),
      role: inputs.role ?? "worker",
    });
    const replaces = [...Object.keys(key(news)).filter((k) => key(olds)[k] !== key(news)[k]), ...replacedFor(news)];
    if (replaces.length === 0 && (await hasAnotherMachine(state, news, operation))) replaces.push("ssh");
    if (replaces.length > 0) {
      await guardNewNode(leaving(olds, state, operation), news, replaces, operation);
      return { changes: true, replaces, deleteBeforeReplace: true };
    }
    // A node cannot be updated while its cluster is down.
    const needsRules = hasOldFirewall(state, olds) && partOf(clusterArgsIn(news), "state")?.state === "running";
    const reasons = [...((state.problems ?? []) as string[]), ...(needsRules ? [NEW_RULES] : [])];
    return inPlace(isEdited(state, news) || gainsOwnDeletion(state, news), reasons);
  },

  create: join,
  async update(operation, _id, state, news): Updated {
    if (isEdited(state, news) || state.problems || !gainsOwnDeletion(state, news)) return join(operation, news, state);
    // Only `deletedWith` has changed, for which the cluster need not run.
    const { __provider, ...kept } = news;
    return { outs: { ...state, __inputs: asSecret(kept) } };
  },

  read: (operation, id, state) =>
    keepingStateOnFailure(operation, id, state, async () => {
      const { problemsOf } = await import("../../engine/cluster/inspect.js");
      const inputs = inputsIn(state);
      const problems = await problemsOf(
        await open(inputs, knownMachinesIn(inputs, state), operation),
        desiredIn(inputs),
        "running",
        operation,
      );
      return withProblems(operation, state, problems);
    }),

  delete: (operation, _id, state) => removeNode(leaving(inputsIn(state), state, operation), operation),
};
