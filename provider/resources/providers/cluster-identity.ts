// It sees all of a cluster's arguments and checks them, so that a bad one stops a run before anything is replaced.

import { renderClusterAddons } from "../../engine/addons/cluster-set.js";
import { InputError, messageOf } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown } from "../../engine/base/unknown.js";
import { componentsOf } from "../../engine/node/kubeadm/components.js";
import { type ClusterSpec, clusterSchema, mountsIn } from "../../engine/spec/cluster.js";
import { clusterProblems } from "../../engine/spec/cluster-problems.js";
import { traitsOf } from "../../engine/spec/drivers.js";
import { contextName, endpoint, type Identity, internalEndpoint } from "../../engine/spec/identity.js";
import { identityChanges } from "../../engine/spec/identity-changes.js";
import { labelFrom } from "../../engine/spec/names.js";
import { resolveSources } from "../../engine/spec/sources.js";
import { readAuthority } from "../../engine/spec/user-files.js";
import { parse, validate } from "../../engine/spec/validate.js";
import {
  argumentsIn,
  type Checked,
  type Created,
  type Diffed,
  keepingStateOnFailure,
  type Props,
  type Provider,
} from "../provider.js";
import { markReplacement, replacedFor } from "../replace-on-changes.js";
import { exactVersion, orDefault } from "./cluster-version.js";
import { deletionIntentOf, guardNewIdentity, noteCheck, noteNew } from "./data-guard.js";
import { checkAuthorities, checkMounts, checkPorts } from "./environment.js";

/** Leaves room for nodes' own names. */
const DEFAULT_NAME_LENGTH = 32;

const LOCAL_WARNING =
  'driver: "local" makes this machine itself a node. It gains packages, services and firewall rules, ' +
  "and a pod can take it over. Use it only on a machine that you could reinstall.";

export interface PublicFacts {
  readonly clusterId: string;
  readonly clusterName: string;
  readonly contextName: string;
  readonly endpoint: string;
  readonly internalEndpoint: { host: string; port: number };
  readonly certificateAuthority: string;
  readonly podSubnet: string;
  readonly serviceSubnet: string;
}

const publicFacts = (identity: Identity): PublicFacts => ({
  clusterId: identity.clusterId,
  clusterName: identity.name,
  contextName: contextName(identity),
  endpoint: endpoint(identity),
  internalEndpoint: internalEndpoint(identity),
  certificateAuthority: identity.ca.cert,
  podSubnet: identity.podSubnet.join(","),
  serviceSubnet: identity.serviceSubnet.join(","),
});

const nameFor = ({ name }: ClusterSpec, inputs: Props): string =>
  name ?? labelFrom(String(inputs.__defaultName), DEFAULT_NAME_LENGTH);

const life = (): Promise<typeof import("../../engine/cluster/lifecycle.js")> =>
  import("../../engine/cluster/lifecycle.js");

/** The resources that this run has checked against old inputs. */
const checked = new Set<unknown>();

async function checkArguments(olds: Props, news: Props, operation: Operation): Promise<void> {
  const args = argumentsIn(news);
  const spec = validate(clusterSchema, args);
  if (!spec || containsUnknown(args)) return;
  const version = orDefault(await exactVersion(news, args, operation));
  const problems = clusterProblems(spec, nameFor(spec, news), version);
  if (problems.length > 0) throw new InputError(problems);
  await renderClusterAddons(spec.addons, version);
  await resolveSources(spec.sources, operation);
  const { projectDirectory } = operation;
  componentsOf(spec, projectDirectory);
  const isNew = Object.keys(olds).length === 0;
  // An authority that has expired since must not stand in the way of every preview.
  if (spec.security.certificateAuthority && isNew) readAuthority(spec.security.certificateAuthority, projectDirectory);
  if (spec.restoreFrom && isNew) {
    await (await import("../../engine/cluster/snapshots/restore-from.js")).checkOrigin(
      spec.restoreFrom,
      spec,
      version,
      operation,
    );
  }
  if (traitsOf(spec.driver).isThisMachine && isNew) operation.warn(LOCAL_WARNING);
  checkAuthorities(news, operation);
  await checkMounts(mountsIn(spec), news, operation);
  // A replacement is checked a second time, with no old inputs, while the cluster that it replaces holds its ports.
  if (!checked.has(news.__owner)) await checkPorts(olds, news, nameFor(spec, news), operation);
  if (!spec.kubeconfigFile) return;
  const { kubeconfigPath, readKubeconfig } = await import("../../engine/cluster/kubeconfig/file.js");
  readKubeconfig(kubeconfigPath(spec.kubeconfigFile.path, operation));
}

/** The refresh that found no node may have asked another engine. */
async function isStillLost(state: Props, operation: Operation): Promise<boolean> {
  return (await life()).isLost(state.__identity as Identity, operation).catch((error: unknown) => {
    operation.warn(`Not replaced, though the last refresh found no node: ${messageOf(error)}`);
    return false;
  });
}

export const provider: Provider = {
  async check(operation, olds, news): Checked {
    noteCheck(news);
    await checkArguments(olds, news, operation);
    if (Object.keys(olds).length > 0) checked.add(news.__owner);
    return { inputs: markReplacement(olds, news) };
  },

  async diff(operation, _id, state, news): Diffed {
    const changed = identityChanges(state.__identity as Identity, argumentsIn(news), operation.projectDirectory);
    const replaces = [
      ...changed.filter(({ change }) => change === "replaces").map(({ path }) => String(path[0])),
      ...replacedFor(news),
      ...(state.lost && (await isStillLost(state, operation)) ? ["lost"] : []),
    ];
    await guardNewIdentity(state, news, replaces, operation);
    return { changes: replaces.length > 0, replaces, deleteBeforeReplace: true };
  },

  async create(operation, inputs): Created {
    const spec = parse(clusterSchema, argumentsIn(inputs));
    const { createIdentity, kubeconfigOf } = await life();
    const identity = await createIdentity(spec, nameFor(spec, inputs), String(inputs.__owner), operation);
    noteNew(identity);
    const outs = { __identity: identity, __kubeconfig: kubeconfigOf(identity), __facts: publicFacts(identity) };
    return { id: identity.clusterId, outs };
  },

  read: (operation, id, state) =>
    keepingStateOnFailure(operation, id, state, async () => {
      const isLost = await (await life()).isLost(state.__identity as Identity, operation);
      return { props: { ...state, lost: isLost ? "no node is left" : undefined } };
    }),

  update: async (_operation, _id, state) => ({ outs: state }),

  async delete(operation, _id, state): Promise<void> {
    await (await life()).removeEverything(state.__identity as Identity, deletionIntentOf(state, false), operation);
  },
};
