// Clears away what failed runs and lost hosts have left, and restarts what has stopped working.
import type { Member } from "../../node/kubeadm/etcd.js";
import { hostFingerprint } from "../desired-state.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { guardQuorum } from "./guards.js";
import { guardMissingMachines } from "./missing-machines.js";
import { hasJoined, isFresh, isPartlyJoined, type PlanInput } from "./plan-input.js";

export function recordMemberCount(input: PlanInput): Step[] {
  const count = input.voters.length;
  return input.serving
    .filter(({ record }) => input.holdsClusterLock && (record?.members ?? "1") !== `${count}`)
    .map(({ name }) => ({
      kind: "write-record",
      host: name,
      record: { members: `${count}` },
      why: "etcd's members have changed",
    }));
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
