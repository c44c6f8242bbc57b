// Clears away what failed runs and lost hosts have left, restarts what has stopped working, and renews certificates.

import type { Member } from "../../node/kubeadm/etcd.js";
import { hostFingerprint } from "../desired-state.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { guardMissingMachines } from "./data-guard.js";
import { guardQuorum } from "./guards.js";
import { controlPlaneVersionOf, hasJoined, isFresh, isPartlyJoined, type PlanInput } from "./plan-input.js";

export function recordMemberCount(input: PlanInput): Step[] {
  const members = `${input.voters.length}`;
  return input.serving
    .filter(({ record }) => input.holdsClusterLock && (record?.members ?? "1") !== members)
    .map(({ name }) => ({ kind: "write-record", host: name, record: { members }, why: "etcd's members have changed" }));
}

/** Those that do not answer come first: removing one of them can only help the quorum. */
function staleMembers(input: PlanInput): Member[] {
  const answers = (member: Member): number => Number(input.hostOf(member)?.servesEtcd === true);
  const stale = input.observed.members?.filter((member) => {
    const host = input.hostOf(member);
    return !host || isFresh(host) || isPartlyJoined(host);
  });
  return stale?.sort((a, b) => answers(a) - answers(b)) ?? [];
}

/** A member goes before its host, which may be part of the quorum until then. */
export function removeStale(input: PlanInput): Step[] {
  guardMissingMachines(input);
  const [member] = staleMembers(input);
  if (member) {
    const why = `the etcd member at ${member.address} has no working control plane`;
    return [{ kind: "remove-etcd-member", member, via: guardQuorum(input, member), why }];
  }
  const hasLeftEtcd = (host: ObservedHost): boolean =>
    host.role === "control-plane" && hasJoined(host) && !input.memberOn(host);
  const hosts = input.own.filter((host) => isPartlyJoined(host) || hasLeftEtcd(host));
  const nodes = input.observed.api?.nodes.filter(({ metadata }) => {
    const host = input.host(metadata.name);
    return !host || isFresh(host);
  });
  return [
    ...hosts.map(({ name }): Step => ({ kind: "remove-host", host: name, why: `${name} is not in the cluster` })),
    ...(nodes ?? []).map(
      ({ metadata: { name } }): Step => ({ kind: "delete-node", host: name, why: `the host of ${name} is gone` }),
    ),
  ];
}

/** A node with new settings is restarted by them, and they may be what repairs it. */
export function restartServices(input: PlanInput): Step[] {
  return input.own.flatMap((host): Step[] => {
    const node = input.desiredOf(host);
    const isConfigured = node && hasJoined(host) && host.record?.settings === hostFingerprint(node);
    if (!isConfigured || input.facts.touched.has(host.name)) return [];
    const etcdFault = host.role === "control-plane" && !host.servesEtcd ? "its etcd does not answer" : undefined;
    const fault = input.whyNotReady(host) ?? etcdFault;
    return fault ? [{ kind: "restart-services", host: host.name, why: `${host.name} is not Ready: ${fault}` }] : [];
  });
}

/** Needs no API, and happens on all nodes at once: etcd's members may not reach each other until it has. */
export function renewCertificates({ managed }: PlanInput): Step[] {
  return managed.filter(hasJoined).flatMap((host): Step[] => {
    const names = host.expiring?.map(({ name }) => name) ?? [];
    if (names.length === 0) return [];
    const first = new Date(Math.min(...(host.expiring ?? []).map(({ at }) => at))).toISOString().slice(0, 10);
    const why = `certificates of ${host.name} are valid only until ${first}: ${names.join(", ")}`;
    const controlPlane = names.some((name) => name !== "kubelet") ? controlPlaneVersionOf(host) : undefined;
    return [{ kind: "renew-certificates", host: host.name, kubelet: names.includes("kubelet"), controlPlane, why }];
  });
}
