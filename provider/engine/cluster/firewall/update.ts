// Keeps the rules of all machines in step with the cluster's nodes, whichever resource those belong to.
import { type ArchiveEntry, archiveOf } from "../../base/archive.js";
import { fingerprint } from "../../base/fingerprint.js";
import { withLock } from "../../base/lock.js";
import type { Operation } from "../../base/operation.js";
import type { HostState } from "../../drivers/driver.js";
import { firewallFiles } from "../../node/firewall.js";
import { readFirewallFacts } from "../../node/firewall-facts.js";
import { nodeFiles } from "../../node/node-files.js";
import { PATHS, program } from "../../node/paths.js";
import { execute } from "../../transport/host.js";
import type { Cluster } from "../cluster.js";
import type { DesiredFirewalls } from "./desired.js";
import { type Peer, policyFor } from "./policy.js";

export interface FirewallUpdate {
  readonly host: string;
  readonly files: readonly ArchiveEntry[];
  readonly hash: string;
}

/** A machine that has begun to leave must be given nothing. The hash is gone for as long as the rules are in doubt. */
const INSTALL = `[ -e ${PATHS.settings}/machine ] || exit 0
rm -f ${PATHS.settings}/firewall.mark && tar --extract --touch --directory=/ --file=- && ${program("firewall-update")} "$0"`;

/** The machines whose rules are not as they should be. One that does not run gets its own when it is next seen. */
export async function dueFirewalls(
  { driver, identity }: Pick<Cluster, "driver" | "identity">,
  hosts: readonly HostState[],
  desired: DesiredFirewalls,
  signal: AbortSignal,
): Promise<FirewallUpdate[]> {
  const observePeer = async (host: HostState): Promise<Peer> => {
    if (host.power !== "running") return host;
    const facts = await readFirewallFacts(driver.host(host.name), signal).catch((error: unknown) => {
      // Other resources' workers come and go while we look.
      if (host.owner === desired.owner || host.role === "control-plane") throw error;
      return undefined;
    });
    return { ...host, facts };
  };
  const peers = await Promise.all(hosts.map(observePeer));
  // A machine has the scripts of the release that provisioned it, whose `leave` may not know all of these.
  const scripts = nodeFiles("machine").filter(({ path }) => path.includes("firewall") || path === program("leave"));
  return peers.flatMap(({ facts, ...peer }) => {
    const isDesired = peer.owner === desired.owner && Boolean(desired.nodes[peer.name]);
    if (!facts || !(facts.isOn || isDesired)) return [];
    const { policy, settings } = policyFor({ ...peer, facts }, peers, desired, identity);
    const kept = { path: `${PATHS.settings}/firewall.json`, content: `${JSON.stringify(settings)}\n` };
    const files = [...scripts, ...firewallFiles(policy), kept];
    const hash = fingerprint(files);
    return hash === facts.hash && (facts.isLoaded || !facts.isOn) ? [] : { host: peer.name, files, hash };
  });
}

/** Workers join side by side. Each looks at the hosts under the lock, so that none shuts another out. */
export function updateFirewalls(
  cluster: Pick<Cluster, "driver" | "identity">,
  desired: DesiredFirewalls,
  operation: Operation,
): Promise<void> {
  const { driver, identity } = cluster;
  return withLock(`${identity.clusterId}-firewall`, operation, async ({ signal }) => {
    const due = await dueFirewalls(cluster, await driver.hosts(), desired, signal);
    const results = await Promise.allSettled(
      due.map(({ host, files, hash }) =>
        execute(driver.host(host), ["sh", "-c", INSTALL, hash], { signal, stdin: archiveOf(files) }),
      ),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
  });
}
