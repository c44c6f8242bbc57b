// From whatever power state to an API that answers.
import { PermanentError } from "../../base/errors.js";
import { hasUnfinishedRollout, isEndpointDown } from "../observe.js";
import type { Step } from "../step.js";
import { configureControlPlanes } from "./configure.js";
import { guardMajority } from "./guards.js";
import { hasJoined, type PlanInput } from "./plan-input.js";
import { recreationOf, withPreparation } from "./recreate.js";

export const POWER_WORDS = {
  running: "",
  paused: "is paused",
  stopped: "is stopped",
  missing: "has lost its container",
  unreachable: "cannot be reached",
};

export class ClusterDownError extends PermanentError {}

/** A `ClusterNode` never starts its cluster. */
export function withoutCluster(input: PlanInput): Step[] {
  const { desired, own, controlPlanes } = input;
  const othersGone = controlPlanes.every(({ owner }) => owner === desired.owner);
  // Its Node is deleted when the cluster runs again.
  if (desired.nodes.length === 0 && (desired.scope === "worker" || othersGone || own.length === 0)) {
    return own.map(({ name }) => ({ kind: "remove-host", host: name }));
  }
  throw new ClusterDownError(
    'cluster: it is not running. Set its state to "running", or repair it with `pulumi up --refresh`.',
  );
}

export function isClusterDown({ desired, observed, controlPlanes }: PlanInput): boolean {
  const anyRuns = controlPlanes.some(({ power }) => power === "running");
  if (desired.hostsOnly) return false;
  return desired.scope !== "cluster" && (isEndpointDown(observed) || !anyRuns);
}

/** Starts all at once, since etcd waits for a majority. A leaving control plane may be part of it. */
export function startHosts(input: PlanInput): Step[] {
  const { desired, observed, managed, controlPlanes } = input;
  const notRunning = managed.filter((host) => {
    // A machine that is gone for good must not keep itself, or another resource's node, from being removed.
    if (host.power === "unreachable") return input.desiredOf(host) !== undefined;
    return host.power !== "running" && !(host.role === "worker" && input.isLeaving(host));
  });
  if (notRunning.length === 0) return [];

  // A host may not start with its old mounts, whose sources can be gone.
  const recreations = notRunning.flatMap((host) => (host.power === "stopped" ? recreationOf(input, host) : []));
  if (recreations.length > 0) return withPreparation(recreations);
  const steps = notRunning.map((host): Step => {
    const why = `${host.name} ${POWER_WORDS[host.power]}`;
    return { kind: "start-host", host: host.name, node: input.desiredOf(host), why };
  });
  const power = observed.endpoint?.power ?? "running";
  if (power !== "running" && controlPlanes.length > 0 && !desired.hostsOnly) {
    const backends = controlPlanes.map(({ name }) => name);
    steps.push({ kind: "configure-endpoint", backends, why: `the API's load balancer ${POWER_WORDS[power]}` });
  }
  return withPreparation(steps);
}

export function configureEndpoint(input: PlanInput): Step[] {
  if (!input.observed.endpoint) return [];
  const { power, backends: present = [] } = input.observed.endpoint;
  const { serving } = input;
  const same =
    present.length === serving.length &&
    serving.every((host) => present.some(({ name, address }) => name === host.name && address === host.addresses[0]));
  if (!input.holdsClusterLock || (power === "running" && same)) return [];
  const why = `the API's load balancer ${POWER_WORDS[power] || "has an outdated list of control planes"}`;
  const step: Step = { kind: "configure-endpoint", backends: serving.map(({ name }) => name), why };
  return power === "running" ? [step] : withPreparation([step]);
}

export function reachApi(input: PlanInput): Step[] {
  const { observed, controlPlanes, facts } = input;
  const wait: Step = { kind: "await-api", why: "the API does not answer" };
  if (!input.holdsClusterLock) return observed.api ? [] : [wait];
  if (observed.api && observed.members) return [];
  if (!observed.members) guardMajority(input);
  // A change that was cut short, or certificates that are not loaded yet, may be what keeps it down.
  const rolls = configureControlPlanes(input, input.serving.filter(hasUnfinishedRollout));
  if (rolls.length > 0) return rolls;
  if (observed.apiFailure) throw observed.apiFailure;
  const restarts = controlPlanes
    .filter((host) => hasJoined(host) && !facts.touched.has(host.name))
    .map(({ name }): Step => ({ kind: "restart-services", host: name }));
  return [...restarts, { ...wait, after: restarts }];
}
