// Mounts, GPUs, a container's image and a virtual machine's size are fixed while a host runs, so a change restarts it.
import { fingerprint } from "../../base/fingerprint.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { hasJoined, type Situation, versionOf } from "./plan-input.js";

export function refitOf(situation: Situation, host: ObservedHost): Step[] {
  const node = situation.wantedOf(host);
  const { onMachines, version } = situation.facts;
  if (!node || onMachines === "own") return [];
  const differences = Object.entries({
    mounts: [node.mounts, host.mounts],
    gpus: [node.gpus ?? [], host.gpus ?? []],
    nodeImage: [node.image ?? "", host.image ?? ""],
    limits: onMachines ? [{ cpus: node.cpus, memory: node.memory }, host.limits] : [0, 0],
  }).flatMap(([name, [wanted, actual]]) => (fingerprint(wanted) === fingerprint(actual) ? [] : name));
  // Another image brings another kubelet, which must not come before its upgrade does.
  const awaitsUpgrade =
    node.image !== host.image && (host.record ? hasJoined(host) && versionOf(host) !== version : true);
  if (differences.length === 0 || awaitsUpgrade) return [];
  return [{ kind: "refit-host", host: host.name, node, why: `${host.name} has other ${differences.join(" and ")}` }];
}

export function withPreparation(steps: readonly Step[]): Step[] {
  const prepare: Step = { kind: "prepare", forHosts: false };
  return steps.length > 0 ? [prepare, ...steps.map((step) => ({ ...step, after: [prepare] }))] : [];
}

/** Workers restart together. Control planes do so one at a time, each when the last is back. */
export function refit(situation: Situation): Step[] {
  const due = situation.own.filter((host) => refitOf(situation, host).length > 0);
  const next = due.find(({ role }) => role === "control-plane");
  const returning = situation.serving.filter((host) => !host.servesEtcd && situation.facts.touched.has(host.name));
  if (next && returning.length > 0) return returning.map(({ name }) => ({ kind: "await-etcd", host: name }));
  const now = due.filter((host) => host.role === "worker" || host === next);
  return withPreparation(now.flatMap((host) => refitOf(situation, host)));
}
