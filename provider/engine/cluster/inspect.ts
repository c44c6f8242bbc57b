// What `refresh` and a preview report.
import { messageOf, PermanentError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import type { ClusterSpec } from "../spec/cluster.js";
import type { Cluster } from "./cluster.js";
import { plan } from "./plan.js";
import { guardRemoval } from "./planning/data-guard.js";
import { isClusterDown } from "./planning/start.js";
import { Situation } from "./planning/plan-input.js";
import { factsNow, premisesOf } from "./run-context.js";
import { withContext } from "./steps/context.js";
import type { Wanted } from "./desired-state.js";

async function powerProblems({ driver }: Cluster, state: "paused" | "stopped"): Promise<string[]> {
  const isAsWanted = (power: string): boolean => power === state || (state === "stopped" && power === "missing");
  const others = (await driver.hosts()).filter(({ power }) => !isAsWanted(power));
  return others.map(({ name, power }) => `${name} is ${power}, not ${state}`);
}

/** What the next `up` has to mend. Nothing is changed. */
export function problemsOf(
  cluster: Cluster,
  wanted: Wanted,
  state: ClusterSpec["state"],
  operation: Operation,
): Promise<string[]> {
  if (state !== "running") return powerProblems(cluster, state);
  return withContext(cluster, operation, async (context) => {
    const facts = await factsNow(context, await premisesOf(cluster, wanted, operation));
    const situation = new Situation(facts);
    // Starting the hosts is then the cluster's business, or not wanted at all.
    if (isClusterDown(situation)) {
      return wanted.nodes.flatMap(({ name }) => (situation.host(name) ? [] : [`${name} is not in the cluster`]));
    }
    try {
      return [...new Set(plan(facts).flatMap(({ why }) => why ?? []))];
    } catch (error) {
      if (error instanceof PermanentError) return [messageOf(error)];
      throw error;
    }
  });
}

/** Throws as the removal of the resource's hosts would, for their data. Nothing is changed. */
export function guardOwnHosts(
  cluster: Cluster,
  wanted: Wanted,
  allowDataLoss: boolean | undefined,
  operation: Operation,
): Promise<void> {
  return withContext(cluster, operation, async (context) => {
    if (!(await cluster.driver.hosts()).some(({ owner }) => owner === wanted.owner)) return;
    const facts = await factsNow(context, await premisesOf(cluster, wanted, operation));
    const situation = new Situation({ ...facts, allowDataLoss });
    guardRemoval(situation, situation.own);
  });
}
