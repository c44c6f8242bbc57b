// From whatever power state to an API that answers.
import { PermanentError } from "../../base/errors.js";
import { isUnsettled } from "../observe.js";
import type { Step } from "../step.js";
import { configureControlPlanes } from "./configure.js";
import { refitOf, withPreparation } from "./recreate.js";
import { guardMajority } from "./guards.js";
import { hasJoined, type Situation } from "./plan-input.js";

export const POWER_WORDS = {
  running: "",
  paused: "is paused",
  stopped: "is stopped",
  missing: "has lost its container",
  unreachable: "cannot be reached",
};

export class ClusterDownError extends PermanentError {}

/** A `ClusterNode` never starts its cluster. */
export function withoutCluster(situation: Situation): Step[] {
  const { wanted, own, controlPlanes } = situation;
  const othersGone = controlPlanes.every(({ owner }) => owner === wanted.owner);
  // Its Node is swept when the cluster runs again.
  if (wanted.nodes.length === 0 && (wanted.scope === "worker" || othersGone || own.length === 0)) {
    return own.map(({ name }) => ({ kind: "remove-host", host: name }));
  }
  throw new ClusterDownError(
    'cluster: it is not running. Set its state to "running", or mend it with `pulumi up --refresh`.',
  );
}

export function isClusterDown({ wanted, observed, controlPlanes }: Situation): boolean {
  const anyRuns = controlPlanes.some(({ power }) => power === "running");
  if (wanted.hostsOnly) return false;
  return wanted.scope !== "cluster" && (observed.gateway.power !== "running" || !anyRuns);
}

/** Starts all at once, since etcd waits for a majority. A leaving control plane may be part of it. */
export function wake(situation: Situation): Step[] {
  const { wanted, observed, own, controlPlanes } = situation;
  const asleep = (wanted.scope === "cluster" ? observed.hosts : own).filter((host) => {
    // A machine that is gone for good must not keep itself, or another resource's node, from being removed.
    if (host.power === "unreachable") return situation.wantedOf(host) !== undefined;
    return host.power !== "running" && !(host.role === "worker" && situation.isLeaving(host));
  });
  if (asleep.length === 0) return [];

  const prepare: Step = { kind: "prepare", forHosts: false };
  // A host may not start with its old mounts, whose sources can be gone.
  const refits = asleep.flatMap((host) => (host.power === "stopped" ? refitOf(situation, host) : []));
  if (refits.length > 0) return withPreparation(refits);
  const after = [prepare];
  const steps = asleep.map(
    (host): Step => ({
      kind: "start-host",
      host: host.name,
      node: situation.wantedOf(host),
      why: `${host.name} ${POWER_WORDS[host.power]}`,
      after,
    }),
  );
  const { power } = observed.gateway;
  if (power === "running" || controlPlanes.length === 0 || wanted.hostsOnly) return [prepare, ...steps];
  const backends = controlPlanes.map(({ name }) => name);
  return [prepare, ...steps, { kind: "route", backends, why: `the gateway ${POWER_WORDS[power]}`, after }];
}

export function route(situation: Situation): Step[] {
  const { power, backends: present = [] } = situation.observed.gateway;
  const { serving } = situation;
  const same =
    present.length === serving.length &&
    serving.every((host) => present.some(({ name, address }) => name === host.name && address === host.addresses[0]));
  if (!situation.holdsClusterLock || (power === "running" && same)) return [];
  const prepare: Step = { kind: "prepare", forHosts: false };
  const why = `the gateway ${POWER_WORDS[power] || "does not lead to the control planes"}`;
  const step: Step = { kind: "route", backends: serving.map(({ name }) => name), why };
  return power === "running" ? [step] : [prepare, { ...step, after: [prepare] }];
}

export function reachApi(situation: Situation): Step[] {
  const { observed, controlPlanes, facts } = situation;
  const wait: Step = { kind: "await-api", why: "the API does not answer" };
  if (!situation.holdsClusterLock) return observed.api ? [] : [wait];
  if (observed.api && observed.members) return [];
  if (!observed.members) guardMajority(situation);
  // A change that was cut short, or certificates that are not loaded yet, may be what keeps it down.
  const rolls = configureControlPlanes(situation, situation.serving.filter(isUnsettled));
  if (rolls.length > 0) return rolls;
  if (observed.apiFailure) throw observed.apiFailure;
  const revivals = controlPlanes
    .filter((host) => hasJoined(host) && !facts.touched.has(host.name))
    .map(({ name }): Step => ({ kind: "revive", host: name }));
  return [...revivals, { ...wait, after: revivals }];
}
