import { takesPods } from "../../kubernetes/nodes.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { guardQuorum } from "./guards.js";
import type { Situation } from "./plan-input.js";

/** The steps between a node's last pod and the end of its host. */
export function leaveEtcd(situation: Situation, host: ObservedHost, after: readonly Step[]): Step[] {
  const member = situation.memberOn(host);
  if (!member) return [];
  const via = guardQuorum(situation, member);
  const rest = situation.serving.filter((other) => other !== host).map(({ name }) => name);
  const route: Step = { kind: "route", backends: rest, after };
  const removal: Step = { kind: "remove-member", member, via, after: [route] };
  const count = situation.voters.length - 1;
  // Noted before the host goes, or the rest would one day take themselves for a minority.
  const notes = rest.map(
    (name): Step => ({ kind: "note", host: name, record: { members: `${count}` }, after: [removal] }),
  );
  return [route, removal, ...notes];
}

/** Whether a node that is not `closed` would take the pods of `host`. Only a working kubelet confirms their end. */
export function canMovePods(situation: Situation, host: ObservedHost, closed: readonly ObservedHost[]): boolean {
  if (host.power !== "running" || situation.whyNotReady(host)) return false;
  return situation.observed.hosts.some((other) => {
    const node = situation.kubeNode(other.name);
    return node && takesPods(node) && !closed.includes(other) && !situation.whyNotReady(other);
  });
}

/** Workers leave together, and then control planes one at a time, the unwell first. */
export function shrink(situation: Situation): Step[] {
  const leaving = situation.own.filter((host) => situation.isLeaving(host));
  const outsideEtcd = leaving.filter((host) => !situation.memberOn(host));
  const next = leaving.find((host) => !host.servesEtcd) ?? leaving.at(-1);
  const now = outsideEtcd.length > 0 || !next ? outsideEtcd : [next];

  // All are cordoned first, so that no pod moves to a node that is about to go.
  const cordons = leaving
    .filter(({ name }) => situation.kubeNode(name))
    .map(({ name }): Step => ({ kind: "cordon", host: name }));

  const departures = now.flatMap((host): Step[] => {
    const { name } = host;
    const drains = canMovePods(situation, host, leaving);
    const drain: Step[] = drains ? [{ kind: "drain", host: name, after: cordons }] : [];
    const before = [...drain, ...leaveEtcd(situation, host, drains ? drain : cordons)];
    const after = before.length > 0 ? before : cordons;
    const removal: Step = { kind: "remove-host", host: name, why: `${name} is no longer wanted`, after };
    return [...before, removal, { kind: "delete-node", host: name, after: [removal] }];
  });
  return [...cordons, ...departures];
}
