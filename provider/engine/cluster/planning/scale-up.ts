import { PermanentError } from "../../base/errors.js";
import { keyOf } from "../../spec/machine.js";
import type { DesiredNode } from "../desired-state.js";
import type { OnNewNode, Step } from "../step.js";
import { namingSteps } from "./names.js";
import { isFresh, type PlanInput } from "./plan-input.js";
import { provisionStep, updatingFirewalls } from "./provision.js";

const absence = ({ name }: DesiredNode): string => `${name} is not in the cluster`;

/** Makes the hosts that `nodes` lack, all at once. The first step, if there is any, prepares for the others. */
export function hostsFor(
  input: PlanInput,
  nodes: readonly DesiredNode[],
): { steps: Step[]; readyFor(node: DesiredNode): Step[] } {
  const { owner } = input.desired;
  const prepare: Step = { kind: "prepare", forHosts: true };
  const creations = new Map<DesiredNode, Step[]>();
  for (const node of nodes) {
    const found = input.host(node.name);
    if (found && found.owner !== owner) {
      throw new PermanentError(`name: another resource has a node called ${node.name}. Choose another name.`);
    }
    if (found) continue;
    const create: Step = { kind: "create-host", host: node.name, node, owner, why: absence(node), after: [prepare] };
    const after = [create, ...namingSteps(input.desired, node.name, undefined, [create])];
    const provision = { ...provisionStep(input, node), why: undefined, after };
    creations.set(node, provision.hash ? [...after, provision] : after);
  }
  const made = [...creations.values()].flat();
  const firewallUpdates = made.length > 0 ? updatingFirewalls(input, made) : [];
  return {
    steps: made.length > 0 ? [prepare, ...made, ...firewallUpdates] : [],
    readyFor: (node) => [...(creations.get(node) ?? []), ...firewallUpdates],
  };
}

function joining({ desired }: PlanInput, node: DesiredNode): OnNewNode & { readonly why: string } {
  return { host: node.name, node, registryConfig: desired.registryConfig, why: absence(node) };
}

export function joinWorker(input: PlanInput, node: DesiredNode, after: readonly Step[]): Step[] {
  const join: Step = { kind: "join-worker", ...joining(input, node), after };
  return [join, { kind: "label-node", host: node.name, node, after: [join] }];
}

/** etcd takes one new member at a time, and only while all the others answer. */
function joinControlPlane(input: PlanInput, node: DesiredNode, after: readonly Step[]): Step[] {
  const { serving } = input;
  const controlPlane = input.controlPlaneFor();
  const unhealthy = serving.filter((host) => !host.servesEtcd);
  // One that is on its way out goes first.
  const unreachable = input.controlPlanes.filter(({ power }) => power === "unreachable");
  if ([...unhealthy, ...unreachable].some((host) => input.isLeaving(host))) return [];
  const via = serving[0]?.name;
  if (unhealthy.length > 0 || !via) return unhealthy.map(({ name }) => ({ kind: "await-etcd", host: name }));
  return [{ kind: "join-control-plane", ...joining(input, node), controlPlane, via, after }];
}

export function scaleUp(input: PlanInput): Step[] {
  // A host that holds the name in another role, or the machine under another name, has to leave first.
  const absent = input.desired.nodes.filter((node) => {
    const host = input.host(node.name);
    if (!host && input.own.some(({ machine }) => machine === keyOf(node))) return false;
    return !host || host.owner !== input.desired.owner || (isFresh(host) && !input.isLeaving(host));
  });
  const { steps, readyFor } = hostsFor(input, absent);
  const next = absent.find(({ role }) => role === "control-plane");
  return [
    ...steps,
    ...(next ? joinControlPlane(input, next, readyFor(next)) : []),
    ...absent.flatMap((node) => (node.role === "worker" ? joinWorker(input, node, readyFor(node)) : [])),
  ];
}
