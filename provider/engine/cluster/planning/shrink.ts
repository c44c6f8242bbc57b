import { takesPods } from "../../kubernetes/nodes.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { guardQuorum } from "./refusals.js";
import type { Situation } from "./situation.js";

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
  const notes = rest.map((name): Step => ({ kind: "note-members", host: name, count, after: [removal] }));
  return [route, removal, ...notes];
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
  const podsCanMove = situation.observed.hosts.some((host) => {
    const node = situation.kubeNode(host.name);
    return node && takesPods(node) && !situation.isLeaving(host) && !situation.whyNotReady(host);
  });

  const departures = now.flatMap((host): Step[] => {
    const { name, power } = host;
    // Only a working kubelet confirms that a pod has ended.
    const drains = podsCanMove && power === "running" && !situation.whyNotReady(host);
    const drain: Step[] = drains ? [{ kind: "drain", host: name, after: cordons }] : [];
    const before = [...drain, ...leaveEtcd(situation, host, drains ? drain : cordons)];
    const after = before.length > 0 ? before : cordons;
    const removal: Step = { kind: "remove-host", host: name, why: `${name} is no longer wanted`, after };
    return [...before, removal, { kind: "delete-node", host: name, after: [removal] }];
  });
  return [...cordons, ...departures];
}
