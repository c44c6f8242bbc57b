import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "../../engine/cluster/cluster.js";
import { suppliesOf, type Wanted, type WantedNode, wantedNode } from "../../engine/cluster/wanted.js";
import { messageOf } from "../../engine/errors.js";
import { fingerprint } from "../../engine/fingerprint.js";
import type { Identity } from "../../engine/identity.js";
import { KUBELET_KEYS } from "../../engine/kubeadm/components.js";
import type { Operation } from "../../engine/operation.js";
import { type ClusterSpec, clusterSchema } from "../../engine/spec/cluster.js";
import { labelFrom } from "../../engine/spec/names.js";
import { clusterNodeSchema, nodeProblems } from "../../engine/spec/node.js";
import { containsUnknown, UNKNOWN } from "../../engine/spec/unknown.js";
import { InputError, parse, validate } from "../../engine/spec/validate.js";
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
  unfinished,
  withProblems,
} from "../provider.js";
import { markReplacement, replacedFor } from "../replace-on-changes.js";
import { checkMounts, identityIn, imageContents, partOf } from "./surroundings.js";

const DEFAULT_NAME_LENGTH = 30;

const argsIn = (inputs: Props): Props => argumentsIn(inputs, ["fromCluster", "imageContents"]);
const inputsIn = (state: Props): Props => state.__inputs as Props;

const clusterArgsIn = (inputs: Props): Props => ({ ...(inputs.__cluster as Props), ...(inputs.fromCluster as Props) });
const clusterSpecIn = (inputs: Props): ClusterSpec => parse(clusterSchema, clusterArgsIn(inputs));

const ownNameIn = (inputs: Props): unknown => inputs.name ?? labelFrom(`${inputs.__defaultName}`, DEFAULT_NAME_LENGTH);

/** Nothing while an input that it depends on is unknown. */
function nodeIn(inputs: Props): WantedNode | undefined {
  const ofRole = inputs.role === "control-plane" ? (["workers", "scheduleOnControlPlanes"] as const) : [];
  const cluster = partOf(clusterArgsIn(inputs), "nodeDefaults", ...KUBELET_KEYS, ...ofRole);
  if (!cluster || containsUnknown(argsIn(inputs))) return undefined;
  const own = parse(clusterNodeSchema, { ...argsIn(inputs), name: ownNameIn(inputs) });
  return wantedNode([identityIn(inputs)?.name ?? [], own.name].flat().join("-"), own.role, own, cluster);
}

function wantedIn(inputs: Props): Wanted {
  const node = nodeIn(inputs) as WantedNode;
  return {
    scope: node.role,
    owner: fingerprint([inputs.__mark, node.name]),
    nodes: [node],
    established: true,
    ...suppliesOf(clusterSpecIn(inputs)),
  };
}

async function open(inputs: Props, operation: Operation): Promise<Cluster> {
  const { openCluster } = await import("../../engine/cluster/cluster.js");
  return openCluster(identityIn(inputs) as Identity, String(inputs.__exactVersion), clusterSpecIn(inputs), operation);
}

/** All that the node is given. What is unknown is left out, and so differs. */
function meaningOf(inputs: Props): unknown {
  const supplies = partOf(clusterArgsIn(inputs), "registries", "addons", "images");
  return [
    nodeIn(inputs),
    supplies && suppliesOf(supplies),
    inputs.imageContents,
    inputs.__mounts,
    inputs.__exactVersion,
  ];
}

async function join(operation: Operation, inputs: Props): Promise<{ id: string; outs: Props }> {
  const { converge } = await import("../../engine/cluster/converge.js");
  const [cluster, wanted] = [await open(inputs, operation), wantedIn(inputs)];
  const { name, role } = wanted.nodes[0] as WantedNode;
  const { __provider, ...kept } = inputs;
  const state = { __provider, __inputs: asSecret(kept), nodeName: name, role };
  try {
    const [host] = await converge(cluster, wanted, operation, clusterSpecIn(inputs).deleteOnFailure);
    return { id: name, outs: { ...state, address: host?.addresses[0] } };
  } catch (error) {
    const hosts = await cluster.driver.hosts().catch(() => []);
    const host = hosts.find(({ owner }) => owner === wanted.owner);
    if (!host) throw error;
    throw new HalfMadeError(name, unfinished({ ...state, address: host.addresses[0] }), messageOf(error));
  }
}

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    validate(clusterNodeSchema, argsIn(news));
    // A renamed resource keeps its node.
    const pinned = { __defaultName: olds.__defaultName ?? news.__defaultName, __mark: olds.__mark ?? news.__mark };
    const inputs = { ...news, ...pinned };
    const node = nodeIn(inputs);
    const problems = node ? nodeProblems(node.name, node.role, node) : [];
    if (problems.length > 0) throw new InputError(problems);
    const findings = {
      imageContents: await imageContents((news.fromCluster as Props).images, olds.imageContents, news, operation),
      __mounts: node && checkMounts(node.mounts, news, operation),
    };
    return { inputs: markReplacement(olds, { ...inputs, ...findings }) };
  },

  async diff(_operation, _id, state, news): Diffed {
    const olds = inputsIn(state);
    const key = (inputs: Props): Props => ({
      cluster: identityIn(inputs)?.clusterId ?? UNKNOWN,
      name: String(ownNameIn(inputs)).trim(),
      role: inputs.role ?? "worker",
    });
    const replaces = [...Object.keys(key(news)).filter((k) => key(olds)[k] !== key(news)[k]), ...replacedFor(news)];
    if (replaces.length > 0) return { changes: true, replaces, deleteBeforeReplace: true };
    return inPlace(!isDeepStrictEqual(meaningOf(olds), meaningOf(news)), state.problems !== undefined);
  },

  create: join,
  update: (operation, _id, _state, news) => join(operation, news),

  read: (operation, id, state) =>
    keepingStateOnFailure(operation, id, state, async () => {
      const { problemsOf } = await import("../../engine/cluster/inspect.js");
      const inputs = inputsIn(state);
      const problems = await problemsOf(await open(inputs, operation), wantedIn(inputs), "running", operation);
      return withProblems(operation, state, problems);
    }),

  async delete(operation, _id, state): Promise<void> {
    const { converge } = await import("../../engine/cluster/converge.js");
    const inputs = inputsIn(state);
    await converge(await open(inputs, operation), { ...wantedIn(inputs), nodes: [] }, operation);
  },
};
