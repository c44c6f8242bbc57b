// When an object has done what it is for.
import { CRD, field, listAt, type Manifest, typeOf } from "../manifest.js";

export interface NotReady {
  readonly reason: string;
  /** Waiting longer cannot help. */
  readonly final?: boolean;
}

type Rule = (live: Manifest) => NotReady | undefined;

const count = (live: Manifest, path: string, otherwise = 0): number => Number(field(live, path) ?? otherwise);

export const conditionOf = (live: Manifest, type: string): Record<string, unknown> | undefined =>
  listAt(live, "status.conditions").find((condition) => condition.type === type);

const wordsOf = (condition: Record<string, unknown>): string =>
  [condition.reason, condition.message].filter(Boolean).join(": ");

function needs(live: Manifest, type: string): NotReady | undefined {
  const condition = conditionOf(live, type);
  if (condition?.status === "True") return undefined;
  return { reason: `not ${type}${condition && wordsOf(condition) ? ` (${wordsOf(condition)})` : ""}` };
}

function fails(live: Manifest, type: string, status: string): NotReady | undefined {
  const condition = conditionOf(live, type);
  return condition?.status === status ? { reason: wordsOf(condition), final: true } : undefined;
}

const unseen = (live: Manifest, observed = count(live, "status.observedGeneration")): NotReady | undefined =>
  observed < count(live, "metadata.generation") ? { reason: "its controller has not seen it yet" } : undefined;

function short(live: Manifest, path: string, desired: number, what: string): NotReady | undefined {
  return count(live, path) < desired ? { reason: `${count(live, path)} of ${desired} pods are ${what}` } : undefined;
}

const rolls = (live: Manifest): boolean => field(live, "spec.updateStrategy.type") !== "OnDelete";

function deployment(live: Manifest): NotReady | undefined {
  if (field(live, "spec.paused")) return undefined;
  const desired = count(live, "spec.replicas", 1);
  const refused = conditionOf(live, "ReplicaFailure");
  const old = count(live, "status.replicas") - count(live, "status.updatedReplicas");
  return (
    unseen(live) ??
    (refused?.status === "True" ? { reason: wordsOf(refused) } : undefined) ??
    short(live, "status.updatedReplicas", desired, "up to date") ??
    short(live, "status.availableReplicas", desired, "available") ??
    (old > 0 ? { reason: `${old} old pods are still running` } : undefined)
  );
}

function statefulSet(live: Manifest): NotReady | undefined {
  const desired = count(live, "spec.replicas", 1);
  const rolled = rolls(live) ? desired - count(live, "spec.updateStrategy.rollingUpdate.partition") : 0;
  return (
    unseen(live) ??
    short(live, "status.readyReplicas", desired, "ready") ??
    short(live, "status.updatedReplicas", rolled, "up to date")
  );
}

function daemonSet(live: Manifest): NotReady | undefined {
  const desired = count(live, "status.desiredNumberScheduled");
  return (
    unseen(live) ??
    short(live, "status.updatedNumberScheduled", rolls(live) ? desired : 0, "up to date") ??
    short(live, "status.numberAvailable", desired, "available")
  );
}

function pod(live: Manifest): NotReady | undefined {
  const phase = field(live, "status.phase");
  if (phase === "Failed") return { reason: "it failed", final: true };
  return phase === "Succeeded" ? undefined : needs(live, "Ready");
}

const RULES: Record<string, Rule> = {
  "Deployment.apps": deployment,
  "StatefulSet.apps": statefulSet,
  "DaemonSet.apps": daemonSet,
  "Job.batch": (live) =>
    fails(live, "Failed", "True") ?? (field(live, "spec.suspend") ? undefined : needs(live, "Complete")),
  "APIService.apiregistration.k8s.io": (live) => needs(live, "Available"),
  [CRD]: (live) => fails(live, "NamesAccepted", "False") ?? needs(live, "Established"),
  Pod: pod,
};

/** What keeps an object from being ready. With `promisesReady`, a missing `Ready` condition is awaited too. */
export function notReadyReason(live: Manifest, promisesReady = false): NotReady | undefined {
  const rule = RULES[typeOf(live)];
  if (rule) return rule(live);
  const ready = conditionOf(live, "Ready");
  if (!ready && !promisesReady) return undefined;
  const observed = ready?.observedGeneration ?? field(live, "status.observedGeneration") ?? Number.POSITIVE_INFINITY;
  return unseen(live, Number(observed)) ?? needs(live, "Ready");
}

/** A hook's Job or Pod must run to its end. Any other hook is done once it is made. */
export function hookNotDoneReason(live: Manifest): NotReady | undefined {
  if (typeOf(live) !== "Pod") return ["Job.batch", CRD].includes(typeOf(live)) ? notReadyReason(live) : undefined;
  return field(live, "status.phase") === "Succeeded" ? undefined : (pod(live) ?? { reason: "it is still running" });
}

/** Whether a CRD shows a `Ready` condition in `kubectl get`, which is its only way to say that there will be one. */
export const promisesReady = (crd: unknown): boolean =>
  listAt(crd, "spec.versions")
    .flatMap((version) => listAt(version, "additionalPrinterColumns"))
    .some(({ jsonPath }) => /conditions\[.*type\s*==\s*["']Ready["']/.test(String(jsonPath)));
