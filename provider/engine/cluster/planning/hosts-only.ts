// `kubernetes: false`, and the way back from it.
import { PermanentError } from "../../base/errors.js";
import type { Step } from "../step.js";
import { hostsFor } from "./scale-up.js";
import { refitOf, withPreparation } from "./recreate.js";
import { hasJoined, type Situation } from "./plan-input.js";

/** All at once, in both directions: etcd needs its majority. */
export function suspend({ wanted, observed, own }: Situation): Step[] {
  const on = wanted.hostsOnly === true;
  return (wanted.scope === "cluster" ? observed.hosts : own)
    .filter((host) => hasJoined(host) && host.record?.suspended !== (on ? "yes" : undefined))
    .map(({ name }) => ({
      kind: "suspend",
      host: name,
      on,
      why: `Kubernetes is ${on ? "running" : "stopped"} on ${name}`,
    }));
}

export function keepHosts(situation: Situation): Step[] {
  const leaving = situation.own.filter((host) => situation.isLeaving(host));
  const node = leaving.find(hasJoined);
  if (node) {
    throw new PermanentError(
      `kubernetes: ${node.name} holds a node's data, and can leave only a running cluster. Set it to true first.`,
    );
  }
  if (leaving.length > 0)
    return leaving.map(({ name }) => ({ kind: "remove-host", host: name, why: `${name} is no longer wanted` }));
  const refits = withPreparation(situation.own.flatMap((host) => refitOf(situation, host)));
  return refits.length > 0 ? refits : hostsFor(situation, situation.wanted.nodes).steps;
}
