import { isSchedulable } from "../../kubernetes/nodes.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { guardQuorum } from "./guards.js";
import type { PlanInput } from "./plan-input.js";

export function removalOf({ name }: { readonly name: string }): Step {
  return { kind: "remove-host", host: name, why: `${name} is no longer in the program` };
}

/** The steps between a node's last pod and the end of its host. */
export function leaveEtcd(input: PlanInput, host: ObservedHost, after: readonly Step[]): Step[] {
  const member = input.memberOn(host);
  if (!member) return [];
  const via = guardQuorum(input, member);
  const rest = input.serving.filter((other) => other !== host).map(({ name }) => name);
  const route: Step = { kind: "configure-endpoint", backends: rest, after };
  const removal: Step = { kind: "remove-etcd-member", member, via, after: [route] };
  const count = input.voters.length - 1;
  // Recorded before the host goes, or the rest would one day take themselves for a minority.
  const records = rest.map(
    (name): Step => ({ kind: "write-record", host: name, record: { members: `${count}` }, after: [removal] }),
  );
  return [route, removal, ...records];
}

/** Whether a node that is not `closed` would take the pods of `host`. Only a working kubelet confirms their end. */
export function canMovePods(input: PlanInput, host: ObservedHost, closed: readonly ObservedHost[]): boolean {
  if (host.power !== "running" || input.whyNotReady(host)) return false;
  return input.observed.hosts.some((other) => {
    const node = input.kubeNode(other.name);
    return node && isSchedulable(node) && !closed.includes(other) && !input.whyNotReady(other);
  });
}

/** Workers leave together, and then control planes one at a time, the unhealthy first. */
export function scaleDown(input: PlanInput): Step[] {
  const { leaving } = input;
  const outsideEtcd = leaving.filter((host) => !input.memberOn(host));
  const next = leaving.find((host) => !host.servesEtcd) ?? leaving.at(-1);
  const now = outsideEtcd.length > 0 || !next ? outsideEtcd : [next];

  // All are cordoned first, so that no pod moves to a node that is about to go.
  const cordons = leaving
    .filter(({ name }) => input.kubeNode(name))
    .map(({ name }): Step => ({ kind: "cordon", host: name }));

  const departures = now.flatMap((host): Step[] => {
    const { name } = host;
    const drains = canMovePods(input, host, leaving);
    const drain: Step[] = drains ? [{ kind: "drain", host: name, after: cordons }] : [];
    const before = [...drain, ...leaveEtcd(input, host, drains ? drain : cordons)];
    const after = before.length > 0 ? before : cordons;
    const removal: Step = { ...removalOf(host), after };
    return [...before, removal, { kind: "delete-node", host: name, after: [removal] }];
  });
  return [...cordons, ...departures];
}
