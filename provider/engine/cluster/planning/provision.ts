// What a host has besides Kubernetes: this package's scripts and agent, a firewall, a runtime, a proxy and disks.
import { type HostConfig, hostConfigHash, runtimeHash } from "../../node/host-config.js";
import { UNFINISHED } from "../../node/record.js";
import { needsContainerd2 } from "../../node/runtimes/containerd.js";
import type { DesiredNode } from "../desired-state.js";
import type { Step, StepOf } from "../step.js";
import { hasJoined, isPartlyJoined, type PlanInput } from "./plan-input.js";
import { canMovePods } from "./scale-down.js";

/** Later steps run the scripts on any resource's nodes. A node that is about to go must not stand in the way. */
export function updateNodeFiles(input: PlanInput): Step[] {
  return input.observed.hosts
    .filter((host) => host.record && host.record.files !== input.facts.nodeFiles)
    .filter((host) => !isPartlyJoined(host) && !input.isLeaving(host))
    .map(({ name }) => ({
      kind: "update-node-files",
      host: name,
      why: `${name} has the scripts of another release of this package`,
    }));
}

/** For after a machine has come or gone. Containers have no firewall. */
export const updatingFirewalls = ({ facts: { firewalls } }: PlanInput, after: readonly Step[]): Step[] =>
  firewalls ? [{ kind: "update-firewalls", firewalls, after }] : [];

/** It comes before all that needs the API, which the old rules may keep this machine from. */
export function updateStaleFirewalls({ facts: { firewalls, staleFirewalls = [] } }: PlanInput): Step[] {
  if (!firewalls || staleFirewalls.length === 0) return [];
  return [{ kind: "update-firewalls", firewalls, why: `the firewall of ${staleFirewalls.join(", ")} is out of date` }];
}

export function provisionStep(input: PlanInput, node: DesiredNode): StepOf<"provision-host"> {
  const { facts, desired } = input;
  const { name, role, runtime, gpus = [], disks } = node;
  // Who is let in is no part of it: that changes with nothing restarted.
  const firewall = node.firewall !== false;
  const machine = facts.hostType !== "container" ? { firewall, disks, hasKubernetes: !desired.hostsOnly } : undefined;
  const hostConfig: HostConfig = { ...facts.proxyAndCa, runtime, hasGpus: gpus.length > 0, machine };
  const caches = hostConfig.proxy ? desired.registryConfig.cache : [];
  const isImageTooOld = input.host(name)?.hasPackagedContainerd && !node.image && needsContainerd2(facts.version);
  const hash = hostConfigHash(hostConfig, facts.version, caches, isImageTooOld);
  const why = `the runtime, proxy, firewall or disks of ${name} differ from the program`;
  return { kind: "provision-host", host: name, role, hostConfig, hash, caches, why };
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
