// Clears away what failed runs and lost hosts have left, and restarts what has stopped working.
import type { Member } from "../../node/kubeadm/etcd.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { hostFingerprint } from "../desired-state.js";
import { guardMissingMachines } from "./missing-machines.js";
import { guardQuorum } from "./guards.js";
import { hasJoined, isFresh, isHalfMade, type Situation } from "./plan-input.js";

export function noteMembers(situation: Situation): Step[] {
  const count = situation.voters.length;
  return situation.serving
    .filter(({ record }) => situation.holdsClusterLock && (record?.members ?? "1") !== `${count}`)
    .map(({ name }) => ({
      kind: "note",
      host: name,
      record: { members: `${count}` },
      why: "etcd's members have changed",
    }));
}

/** Those that do not answer come first: removing one of them can only help the quorum. */
function staleMembers(situation: Situation): Member[] {
  const answers = (member: Member): number => Number(situation.hostOf(member)?.servesEtcd === true);
  const stale = situation.observed.members?.filter((member) => {
    const host = situation.hostOf(member);
    return !host || isFresh(host) || isHalfMade(host);
  });
  return stale?.sort((a, b) => answers(a) - answers(b)) ?? [];
}

/** A member goes before its host, which may be part of the quorum until then. */
export function clearStale(situation: Situation): Step[] {
  guardMissingMachines(situation);
  const [member] = staleMembers(situation);
  if (member) {
    const why = `the etcd member at ${member.address} has no working control plane`;
    return [{ kind: "remove-member", member, via: guardQuorum(situation, member), why }];
  }
  const hasLeftEtcd = (host: ObservedHost): boolean =>
    host.role === "control-plane" && hasJoined(host) && !situation.memberOn(host);
  const hosts = situation.own.filter((host) => isHalfMade(host) || hasLeftEtcd(host));
  const nodes = situation.observed.api?.nodes.filter(({ metadata }) => {
    const host = situation.host(metadata.name);
    return !host || isFresh(host);
  });
  return [
    ...hosts.map(({ name }): Step => ({ kind: "remove-host", host: name, why: `${name} is not in the cluster` })),
    ...(nodes ?? []).map(
      ({ metadata: { name } }): Step => ({ kind: "delete-node", host: name, why: `the host of ${name} is gone` }),
    ),
  ];
}

/** A node with new settings is restarted by them, and they may be what mends it. */
export function revive(situation: Situation): Step[] {
  return situation.own.flatMap((host): Step[] => {
    const node = situation.wantedOf(host);
    const settled = node && hasJoined(host) && host.record?.settings === hostFingerprint(node);
    if (!settled || situation.facts.touched.has(host.name)) return [];
    const etcdFault = host.role === "control-plane" && !host.servesEtcd ? "its etcd does not answer" : undefined;
    const fault = situation.whyNotReady(host) ?? etcdFault;
    return fault ? [{ kind: "revive", host: host.name, why: `${host.name} is not Ready: ${fault}` }] : [];
  });
}
