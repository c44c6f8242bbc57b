// Keeps a cluster's entries in the user's kubeconfig, as `kubeconfigFile` says.
import { messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { contextName, type Identity } from "../../spec/identity.js";
import { type KubeconfigFile, kubeconfigFile } from "../../spec/kubeconfig-file.js";
import type { ClusterState } from "../state.js";
import { isMergedInto, mergeInto, removeFrom } from "./entries.js";
import { kubeconfigPath } from "./file.js";

/** A broken file must not keep a cluster from being destroyed. */
export async function removeFromKubeconfigFile(state: ClusterState, operation: Operation): Promise<void> {
  const { kubeconfigPath: path, identity } = state;
  if (!path) return;
  await removeFrom(path, identity, operation.signal).catch((error: unknown) =>
    operation.warn(`The context ${contextName(identity)} was not removed. ${messageOf(error)}`),
  );
}

/** Returns the file's path. `true` keeps the file that it first stood for, whatever `KUBECONFIG` says later. */
export async function updateKubeconfigFile(
  identity: Identity,
  now: KubeconfigFile | undefined,
  state: ClusterState | undefined,
  operation: Operation,
): Promise<string | undefined> {
  const before = kubeconfigFile.parse(state?.args.kubeconfigFile);
  const pinned = before && now && !before.path && !now.path ? state?.kubeconfigPath : undefined;
  const path = now && (pinned ?? kubeconfigPath(now.path, operation));
  if (now && path) await mergeInto(path, identity, now, before, operation.signal);
  if (state && path !== state.kubeconfigPath) await removeFromKubeconfigFile(state, operation);
  return path;
}

export function kubeconfigFileProblems({ kubeconfigPath: path, identity }: ClusterState): string[] {
  try {
    return !path || isMergedInto(path, identity) ? [] : [`${path} has lost the cluster's context`];
  } catch (error) {
    return [messageOf(error)];
  }
}
