// Keeps a `LocalCluster`'s entries in the user's kubeconfig, as `kubeconfigFile` says.

import { messageOf } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { isMergedInto, mergeInto, removeFrom } from "../../engine/cluster/kubeconfig/entries.js";
import { kubeconfigPath } from "../../engine/cluster/kubeconfig/file.js";
import { contextName, type Identity } from "../../engine/spec/identity.js";
import { type KubeconfigFile, kubeconfigFile } from "../../engine/spec/kubeconfig-file.js";
import type { Props } from "../provider.js";

const settingsIn = (args: unknown): KubeconfigFile | undefined =>
  kubeconfigFile.parse((args as Props | undefined)?.kubeconfigFile);

/** A broken file must not keep a cluster from being destroyed. */
export async function withdraw({ kubeconfigPath: path, __identity }: Props, operation: Operation): Promise<void> {
  if (typeof path !== "string") return;
  await removeFrom(path, __identity as Identity, operation.signal).catch((error: unknown) =>
    operation.warn(`The context ${contextName(__identity as Identity)} was not removed. ${messageOf(error)}`),
  );
}

/** Returns the file's path. `true` keeps the file that it first stood for, whatever `KUBECONFIG` says later. */
export async function publish(state: Props, news: Props, operation: Operation): Promise<string | undefined> {
  const [before, now] = [settingsIn(state.__args), settingsIn(news)];
  const pinned = before && now && !before.path && !now.path ? (state.kubeconfigPath as string) : undefined;
  const path = now && (pinned ?? kubeconfigPath(now.path, operation));
  if (now && path) await mergeInto(path, news.__identity as Identity, now, before, operation.signal);
  if (path !== state.kubeconfigPath) await withdraw(state, operation);
  return path;
}

export function kubeconfigProblems({ kubeconfigPath: path, __identity }: Props): string[] {
  try {
    return isMergedInto(String(path), __identity as Identity) ? [] : [`${path} has lost the cluster's context`];
  } catch (error) {
    return [messageOf(error)];
  }
}
