// Runtimes, proxies, firewalls and disks.
import { type Equipment, equipmentMark, runtimeMark } from "../../node/host-config.js";
import { UNFINISHED } from "../../node/record.js";
import type { Step, StepOf } from "../step.js";
import type { WantedNode } from "../desired-state.js";
import { canMovePods } from "./scale-down.js";
import { hasJoined, isHalfMade, type Situation } from "./plan-input.js";

export function equipping({ facts, wanted }: Situation, node: WantedNode): StepOf<"equip-host"> {
  const { name, role, runtime, gpus = [], disks } = node;
  // Who is let in is no part of it: that changes with nothing restarted.
  const firewall = node.firewall !== false;
  const machine = facts.onMachines ? { firewall, disks, hasKubernetes: !wanted.hostsOnly } : undefined;
  const equipment: Equipment = { ...facts.company, runtime, hasGpus: gpus.length > 0, machine };
  const caches = equipment.proxy ? wanted.pulls.cache : [];
  const mark = equipmentMark(equipment, facts.version, caches);
  return {
    kind: "equip-host",
    host: name,
    role,
    equipment,
    mark,
    caches,
    why: `${name} has another runtime, proxy, firewall or disk`,
  };
}

/** It needs no API, which may be down for want of it. Hosts that are nodes already take their turns. */
export function equip(situation: Situation): Step[] {
  const due = situation.own.flatMap((host) => {
    const node = host.record && !isHalfMade(host) && situation.wantedOf(host);
    const step = node && equipping(situation, node);
    return step && step.mark !== (host.record?.equipment ?? "") ? { host, step } : [];
  });
  const fresh = due.filter(({ host }) => !hasJoined(host));
  // A change that was cut short comes first: a second control plane must not go down beside that one.
  const next = due.find(({ host }) => host.record?.equipment === UNFINISHED) ?? due[0];
  if (fresh.length > 0 || !next) return fresh.map(({ step }) => step);

  const { host, step } = next;
  const wasServing = situation.observed.api !== undefined && (host.role === "worker" || host.servesEtcd);
  const endsPods = runtimeMark(step.equipment) !== (host.record?.runtime ?? "");
  return [{ ...step, wasServing, drain: wasServing && endsPods && canMovePods(situation, host, [host]) }];
}
