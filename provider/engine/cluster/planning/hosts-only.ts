// `kubernetes: false`, and the way back from it.

import { PermanentError } from "../../base/errors.js";
import type { Step } from "../step.js";
import { hasJoined, type PlanInput } from "./plan-input.js";
import { recreationOf, withPreparation } from "./recreate.js";
import { removalOf } from "./scale-down.js";
import { hostsFor } from "./scale-up.js";

/** All at once, in both directions: etcd needs its majority. */
export function suspend({ desired, managed }: PlanInput): Step[] {
  const on = desired.hostsOnly === true;
  const state = on ? "running" : "stopped";
  return managed
    .filter((host) => hasJoined(host) && host.record?.suspended !== (on ? "yes" : undefined))
    .map(({ name }) => ({ kind: "suspend", host: name, on, why: `Kubernetes is ${state} on ${name}` }));
}

export function keepHosts(input: PlanInput): Step[] {
  const { leaving } = input;
  const node = leaving.find(hasJoined);
  if (node) {
    throw new PermanentError(
      `kubernetes: ${node.name} holds a node's data, and can leave only a running cluster. Set it to true first.`,
    );
  }
  if (leaving.length > 0) return leaving.map(removalOf);
  const recreations = withPreparation(input.own.flatMap((host) => recreationOf(input, host)));
  return recreations.length > 0 ? recreations : hostsFor(input, input.desired.nodes).steps;
}
