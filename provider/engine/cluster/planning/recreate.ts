// Mounts, GPUs, a container's image and a virtual machine's size are fixed while a host runs, so a change restarts it.
import { fingerprint } from "../../base/fingerprint.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { hasJoined, kubeletVersionOf, type PlanInput } from "./plan-input.js";

export function recreationOf(input: PlanInput, host: ObservedHost): Step[] {
  const node = input.desiredOf(host);
  const { hostType, version } = input.facts;
  if (!node || hostType === "machine") return [];
  const differences = Object.entries({
    mounts: [node.mounts, host.mounts],
    gpus: [node.gpus ?? [], host.gpus ?? []],
    nodeImage: [node.image ?? "", host.image ?? ""],
    // A container's limits change while it runs.
    limits: hostType === "vm" ? [{ cpus: node.cpus, memory: node.memory }, host.limits] : [0, 0],
  }).flatMap(([name, [desired, actual]]) => (fingerprint(desired) === fingerprint(actual) ? [] : name));
  // Another image brings another kubelet, which must not come before its upgrade does.
  const awaitsUpgrade =
    node.image !== host.image && (host.record ? hasJoined(host) && kubeletVersionOf(host) !== version : true);
  if (differences.length === 0 || awaitsUpgrade) return [];
  const why = `${host.name} differs from the program in its ${differences.join(" and ")}`;
  return [{ kind: "recreate-host", host: host.name, node, why }];
}

export function withPreparation(steps: readonly Step[]): Step[] {
  const prepare: Step = { kind: "prepare", forHosts: false };
  return steps.length > 0 ? [prepare, ...steps.map((step) => ({ ...step, after: [prepare] }))] : [];
}

/** Workers restart together. Control planes do so one at a time, each when the last is back. */
export function recreate(input: PlanInput): Step[] {
  const due = input.own.filter((host) => recreationOf(input, host).length > 0);
  const next = due.find(({ role }) => role === "control-plane");
  const returning = input.serving.filter((host) => !host.servesEtcd && input.facts.touched.has(host.name));
  if (next && returning.length > 0) return returning.map(({ name }) => ({ kind: "await-etcd", host: name }));
  const now = due.filter((host) => host.role === "worker" || host === next);
  return withPreparation(now.flatMap((host) => recreationOf(input, host)));
}
