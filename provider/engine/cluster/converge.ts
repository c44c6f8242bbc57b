// The one loop. Creating, changing, mending and resuming after a crash are all this.
import pRetry from "p-retry";
import { messageOf, PermanentError } from "../base/errors.js";
import { withLock } from "../base/lock.js";
import type { Operation } from "../base/operation.js";
import { traced } from "../base/trace.js";
import type { HostState } from "../drivers/driver.js";
import { apply } from "./apply.js";
import type { Cluster } from "./cluster.js";
import { deleteCreatedHosts } from "./delete-on-failure.js";
import type { DesiredState } from "./desired-state.js";
import { fullDiskAdvice } from "./full-disks.js";
import type { Observed } from "./observe.js";
import { plan } from "./plan.js";
import { awaitUsable } from "./readiness.js";
import { observeFacts, type RunContext, runContextOf } from "./run-context.js";
import { hostOfStep, nameOf, type Step } from "./step.js";
import { withContext } from "./steps/context.js";

const RETRIES = 3;
/** The same plan this often means that something undoes our work. */
const MOST_REPEATS = 10;
const TOUCHING = [
  "create-host",
  "start-host",
  "recreate-host",
  "provision-host",
  "suspend",
  "run-sidecar",
  "renew-certificates",
  "upgrade-kubelet",
  "restart-services",
  "init",
  "join-worker",
  "join-control-plane",
  "configure-node",
];

/** What one call of `converge` has done so far. */
interface History {
  readonly touched: Set<string>;
  readonly made: Set<string>;
  readonly plans: string[];
}

/** Looks, plans and acts once. When there was nothing to do, returns what it saw. */
function round(
  cluster: Cluster,
  runContext: RunContext,
  history: History,
  operation: Operation,
): Promise<Observed | undefined> {
  return withContext(cluster, operation, async (context) => {
    const { touched, made, plans } = history;
    const facts = await traced(operation, "observe", () => observeFacts(context, runContext, touched));
    const steps = plan(facts);
    const summary = steps.map(nameOf).join(", ");
    if (plans.filter((earlier) => earlier === summary).length >= MOST_REPEATS) {
      throw new PermanentError(`The cluster does not settle. These steps were needed again and again: ${summary}.`);
    }
    plans.push(summary);
    await apply(steps, context, (step: Step) => {
      const host = hostOfStep(step) ?? "";
      if (TOUCHING.includes(step.kind)) touched.add(host);
      if (step.kind === "create-host") made.add(host);
    });
    return steps.length === 0 ? facts.observed : undefined;
  });
}

/** Workers come and go side by side. All else may change etcd's members, and takes its turn. */
const lockFor = ({ identity }: Cluster, { scope, owner }: Pick<DesiredState, "scope" | "owner">): string =>
  scope === "worker" ? `${identity.clusterId}-${owner}` : identity.clusterId;

export interface ConvergeOptions {
  readonly deleteOnFailure?: boolean;
  /** For a `ClusterNode`: its cluster's `allowDataLoss`, which a cluster that is down cannot be asked for. */
  readonly nodesMayLoseData?: boolean;
  /** Told when no step is left, before the wait for nodes and DNS. */
  onSettled?(own: readonly HostState[]): void;
}

/** Makes a running, usable cluster of what is wanted, and returns the resource's own hosts. */
export function converge(
  cluster: Cluster,
  desired: DesiredState,
  outer: Operation,
  { deleteOnFailure, nodesMayLoseData, onSettled }: ConvergeOptions = {},
): Promise<HostState[]> {
  const history: History = { touched: new Set(), made: new Set(), plans: [] };
  return withLock(lockFor(cluster, desired), outer, async (operation) => {
    const policy: Parameters<typeof pRetry>[1] = {
      retries: RETRIES,
      signal: operation.signal,
      shouldRetry: ({ error }) => !(error instanceof PermanentError),
      onFailedAttempt: ({ error }) => operation.status(messageOf(error).split("\n")[0] ?? ""),
    };
    const runContext = { ...(await runContextOf(cluster, desired, operation)), allowDataLoss: nodesMayLoseData };
    await cluster.driver.preflight?.(operation);
    try {
      // The tries are counted over all rounds: clearing a failed node away is no success.
      const { hosts, api } = await pRetry(async () => {
        for (;;) {
          const settled = await round(cluster, runContext, history, operation);
          if (settled) return settled;
        }
      }, policy);
      const own = hosts.filter(({ owner }) => owner === desired.owner);
      onSettled?.(own);
      // Another resource's host that was woken may never have joined.
      const isNode = (name: string): boolean => api?.nodes.some(({ metadata }) => metadata.name === name) ?? false;
      const awaited = hosts.filter(
        (host) => own.includes(host) || (history.touched.has(host.name) && isNode(host.name)),
      );
      if (!desired.hostsOnly)
        await withContext(cluster, operation, (context) =>
          traced(operation, "await-usable", () => awaitUsable(context, awaited)),
        );
      return own;
    } catch (error) {
      const advice = await fullDiskAdvice(cluster, operation.signal);
      if (deleteOnFailure && !operation.signal.aborted)
        await deleteCreatedHosts(cluster, runContext, history.made, operation);
      throw advice ? new PermanentError(messageOf(error) + advice) : error;
    }
  });
}
