import { waitFor } from "../../base/waiting.js";
import { etcdOn } from "../observe.js";
import type { Actions, StepOf } from "../step.js";
import type { Context } from "./context.js";

export async function awaitEtcd(context: Context, { host }: Actions["await-etcd"]): Promise<void> {
  const etcd = etcdOn(context.cluster, await context.hostState(host));
  await waitFor(`etcd on ${host}`, context, async (signal) =>
    (await etcd.isHealthy(signal)) ? undefined : "it does not answer",
  );
}

export async function removeMember(context: Context, { member, via }: StepOf<"remove-etcd-member">): Promise<void> {
  const { cluster, signal } = context;
  if (cluster.identity.externalEtcd) return;
  const staying = etcdOn(cluster, await context.hostState(via));
  const leaving = (await cluster.driver.hosts()).find(({ addresses }) => addresses[0] === member.address);
  // Best effort: it only spares etcd an election, and a member that does not answer is not the leader.
  if (leaving)
    await etcdOn(cluster, leaving)
      .transferLeadership(staying, signal)
      .catch(() => undefined);
  // etcd refuses changes for some seconds after a member has connected.
  await waitFor("etcd to let the member go", context, async (limited) => {
    await staying.remove(member.id, limited);
    return undefined;
  });
}
