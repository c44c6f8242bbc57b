// `deleteOnFailure`: takes back the hosts that a failed run made.
import { messageOf } from "../errors.js";
import { gatewayName } from "../identity.js";
import type { Operation } from "../operation.js";
import { apply } from "./apply.js";
import type { Cluster } from "./cluster.js";
import { etcdOn } from "./observe.js";
import type { Step } from "./step.js";
import { withContext } from "./steps/context.js";

async function removeFromLivingCluster(cluster: Cluster, name: string, via: string, outer: Operation): Promise<void> {
  await withContext(cluster, outer, async (context) => {
    const [host, witness] = await Promise.all([context.hostState(name), context.hostState(via)]);
    const members = host.role === "worker" ? [] : await etcdOn(cluster, witness).members(context.signal);
    const member = members.find(({ address }) => address === host.addresses[0]);
    const after: Step[] = member ? [{ kind: "remove-member", member, via }] : [];
    const count = members.filter((other) => other !== member && !other.learner).length;
    if (member) after.push({ kind: "note-members", host: via, count, after: [...after] });
    const removal: Step = { kind: "remove-host", host: name, after };
    await apply([...after, removal, { kind: "delete-node", host: name, after: [removal] }], context, () => undefined);
  });
}

/**
 * What cannot be removed safely stays, with a warning: the run's own failure is the error to report.
 * Only a new cluster may lose all its control planes.
 */
export async function undo(
  cluster: Cluster,
  made: ReadonlySet<string>,
  isNew: boolean,
  operation: Operation,
): Promise<void> {
  const { driver, identity } = cluster;
  const warn = (error: unknown): void => operation.warn(`deleteOnFailure did not finish: ${messageOf(error)}`);
  try {
    const hosts = await driver.hosts();
    const doomed = hosts.filter(({ name }) => made.has(name)).map(({ name }) => name);
    const older = hosts.find(({ name, role }) => role === "control-plane" && !made.has(name));
    if (older) {
      for (const name of doomed) await removeFromLivingCluster(cluster, name, older.name, operation).catch(warn);
    } else if (isNew) {
      await Promise.all([...doomed, gatewayName(identity)].map((name) => driver.remove(name)));
    }
  } catch (error) {
    warn(error);
  }
}
