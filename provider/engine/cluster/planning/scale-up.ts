import { PermanentError } from "../../base/errors.js";
import { keyOf } from "../../spec/machine.js";
import type { Pulls } from "../registries.js";
import type { Step } from "../step.js";
import type { WantedNode } from "../desired-state.js";
import { equipping } from "./provision.js";
import { updatingFirewalls } from "./firewall.js";
import { isFresh, type Situation } from "./plan-input.js";

const absence = ({ name }: WantedNode): string => `${name} is not in the cluster`;

/** Makes the hosts that `nodes` lack, all at once. The first step, if there is any, prepares for the others. */
export function hostsFor(
  situation: Situation,
  nodes: readonly WantedNode[],
): { steps: Step[]; readyFor(node: WantedNode): Step[] } {
  const { owner } = situation.wanted;
  const prepare: Step = { kind: "prepare", forHosts: true };
  const creations = new Map<WantedNode, Step[]>();
  for (const node of nodes) {
    const found = situation.host(node.name);
    if (found && found.owner !== owner) {
      throw new PermanentError(`name: another resource has a node called ${node.name}. Choose another name.`);
    }
    if (found) continue;
    const create: Step = { kind: "create-host", host: node.name, node, owner, why: absence(node), after: [prepare] };
    const equip = { ...equipping(situation, node), why: undefined, after: [create] };
    creations.set(node, equip.mark ? [create, equip] : [create]);
  }
  const made = [...creations.values()].flat();
  const admission = made.length > 0 ? updatingFirewalls(situation, made) : [];
  return {
    steps: made.length > 0 ? [prepare, ...made, ...admission] : [],
    readyFor: (node) => [...(creations.get(node) ?? []), ...admission],
  };
}

export function joinWorker(node: WantedNode, pulls: Pulls, after: readonly Step[]): Step[] {
  const join: Step = { kind: "join-worker", host: node.name, node, pulls, why: absence(node), after };
  return [join, { kind: "mark-node", host: node.name, node, after: [join] }];
}

/** etcd takes one new member at a time, and only while all the others answer. */
function joinControlPlane(situation: Situation, node: WantedNode, after: readonly Step[]): Step[] {
  const { serving } = situation;
  const controlPlane = situation.controlPlaneFor();
  const unwell = serving.filter((host) => !host.servesEtcd);
  // One that is on its way out goes first.
  const silent = situation.controlPlanes.filter(({ power }) => power === "unreachable");
  if ([...unwell, ...silent].some((host) => situation.isLeaving(host))) return [];
  const via = serving[0]?.name;
  if (unwell.length > 0 || !via) return unwell.map(({ name }) => ({ kind: "await-etcd", host: name }));
  return [
    {
      kind: "join-control-plane",
      host: node.name,
      node,
      controlPlane,
      pulls: situation.wanted.pulls,
      via,
      why: absence(node),
      after,
    },
  ];
}

export function grow(situation: Situation): Step[] {
  // A host that holds the name in another role, or the machine under another name, has to leave first.
  const absent = situation.wanted.nodes.filter((node) => {
    const host = situation.host(node.name);
    if (!host && situation.own.some(({ machine }) => machine === keyOf(node))) return false;
    return !host || host.owner !== situation.wanted.owner || (isFresh(host) && !situation.isLeaving(host));
  });
  const { steps, readyFor } = hostsFor(situation, absent);
  const next = absent.find(({ role }) => role === "control-plane");
  return [
    ...steps,
    ...(next ? joinControlPlane(situation, next, readyFor(next)) : []),
    ...absent.flatMap((node) =>
      node.role === "worker" ? joinWorker(node, situation.wanted.pulls, readyFor(node)) : [],
    ),
  ];
}
