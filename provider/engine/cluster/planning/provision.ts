// Runtimes, proxies, firewalls and disks.
import { type HostConfig, hostConfigHash, runtimeHash } from "../../node/host-config.js";
import { UNFINISHED } from "../../node/record.js";
import type { DesiredNode } from "../desired-state.js";
import type { Step, StepOf } from "../step.js";
import { hasJoined, isPartlyJoined, type PlanInput } from "./plan-input.js";
import { canMovePods } from "./scale-down.js";

export function provisionStep({ facts, desired }: PlanInput, node: DesiredNode): StepOf<"provision-host"> {
  const { name, role, runtime, gpus = [], disks } = node;
  // Who is let in is no part of it: that changes with nothing restarted.
  const firewall = node.firewall !== false;
  const machine = facts.hostType !== "container" ? { firewall, disks, hasKubernetes: !desired.hostsOnly } : undefined;
  const hostConfig: HostConfig = { ...facts.proxyAndCa, runtime, hasGpus: gpus.length > 0, machine };
  const caches = hostConfig.proxy ? desired.registryConfig.cache : [];
  const hash = hostConfigHash(hostConfig, facts.version, caches);
  return {
    kind: "provision-host",
    host: name,
    role,
    hostConfig,
    hash,
    caches,
    why: `the runtime, proxy, firewall or disks of ${name} differ from the program`,
  };
}

/** It needs no API, which may be down for want of it. Hosts that are nodes already take their turns. */
export function provisionHosts(input: PlanInput): Step[] {
  const due = input.own.flatMap((host) => {
    const node = host.record && !isPartlyJoined(host) && input.desiredOf(host);
    const step = node && provisionStep(input, node);
    return step && step.hash !== (host.record?.equipment ?? "") ? { host, step } : [];
  });
  const fresh = due.filter(({ host }) => !hasJoined(host));
  // A change that was cut short comes first: a second control plane must not go down beside that one.
  const next = due.find(({ host }) => host.record?.equipment === UNFINISHED) ?? due[0];
  if (fresh.length > 0 || !next) return fresh.map(({ step }) => step);

  const { host, step } = next;
  const wasServing = input.observed.api !== undefined && (host.role === "worker" || host.servesEtcd);
  const endsPods = runtimeHash(step.hostConfig) !== (host.record?.runtime ?? "");
  return [{ ...step, wasServing, drain: wasServing && endsPods && canMovePods(input, host, [host]) }];
}
