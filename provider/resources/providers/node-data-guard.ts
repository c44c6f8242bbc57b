// When a `ClusterNode` may take its host's data along.

import { DataLossError, refuseDataLoss } from "../../engine/base/data-loss.js";
import type { Operation } from "../../engine/base/operation.js";
import { containsUnknown, valueAt } from "../../engine/base/unknown.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { DesiredState } from "../../engine/cluster/desired-state.js";
import type { Identity } from "../../engine/spec/identity.js";
import type { Props } from "../provider.js";
import { declaredCluster, guardReplacement, mayBeSpared, warningIf, wasChecked } from "./data-guard.js";
import { identityIn } from "./environment.js";
import { withoutSecrets } from "./redaction.js";

/** A node on its way out: `desired` lists none. */
export interface Leaving {
  readonly inputs: Props;
  readonly desired: DesiredState;
  open(): Promise<Cluster>;
}

const clusterOf = ({ inputs }: Leaving): ReturnType<typeof declaredCluster> =>
  declaredCluster(identityIn(inputs) as Identity);

async function guardHost(leaving: Leaving, operation: Operation): Promise<void> {
  const { allowDataLoss } = clusterOf(leaving) ?? {};
  if (allowDataLoss) return;
  const { guardOwnHosts } = await import("../../engine/cluster/inspect.js");
  try {
    await guardOwnHosts(await leaving.open(), leaving.desired, allowDataLoss, operation);
  } catch (error) {
    const message = withoutSecrets(error, leaving.inputs);
    if (error instanceof DataLossError) throw new DataLossError(`The node would be replaced.\n${message}`);
    const loss = `The node would be replaced, and may hold the data of claims. They cannot be listed: ${message}`;
    refuseDataLoss({}, [loss], "Mend that, undo the edit, or set allowDataLoss on the cluster to let the data go.");
  }
}

/** For `diff`. */
export async function guardNewNode(
  leaving: Leaving,
  news: Props,
  replaces: readonly string[],
  operation: Operation,
): Promise<void> {
  if (!wasChecked(news) && !containsUnknown(news)) return;
  if (!wasChecked(news) && !identityIn(news)) {
    return guardReplacement(identityIn(leaving.inputs) as Identity, {}, !leaving.desired.hostsOnly, operation);
  }
  const hasUnknownLogin = wasChecked(news) && containsUnknown(valueAt(news, ["fromCluster", "nodeDefaults", "ssh"]));
  const decisive = replaces.filter((key) => key !== "ssh" || !hasUnknownLogin);
  const isUncertain = clusterOf(leaving)?.isUncertain || (!replaces.includes("cluster") && mayBeSpared(news, decisive));
  await warningIf(isUncertain, operation, guardHost(leaving, operation));
}

/** For a `check` with no old inputs. `--replace` looks like a creation that is tried again, so only `delete` refuses. */
export async function warnOfReplacement(leaving: Leaving, operation: Operation): Promise<void> {
  const { allowDataLoss } = clusterOf(leaving) ?? {};
  if (allowDataLoss) return;
  const { guardOwnHosts } = await import("../../engine/cluster/inspect.js");
  const looking = leaving.open().then((cluster) => guardOwnHosts(cluster, leaving.desired, allowDataLoss, operation));
  await warningIf(true, operation, looking).catch(() => undefined);
}

/** For `delete`. */
export async function removeNode(leaving: Leaving, operation: Operation): Promise<void> {
  const [{ converge }, { ClusterDownError }] = await Promise.all([
    import("../../engine/cluster/converge.js"),
    import("../../engine/cluster/planning/start.js"),
  ]);
  const { inputs, desired } = leaving;
  const cluster = clusterOf(leaving);
  try {
    await converge(await leaving.open(), desired, operation, { nodesMayLoseData: cluster?.allowDataLoss });
  } catch (error) {
    // Without its cluster as `deletedWith`, a node is deleted in a destroy too. That looks just like `--target`, in
    // which the cluster stays. Leaving the host to the cluster is right for both.
    const mayBeDestroy = !cluster && !wasChecked(inputs) && !inputs.__deletedWithCluster;
    if (!mayBeDestroy || !(error instanceof DataLossError || error instanceof ClusterDownError))
      throw new Error(withoutSecrets(error, inputs));
    operation.warn("Its host may hold data, so it stays until the cluster is deleted.");
  }
}
