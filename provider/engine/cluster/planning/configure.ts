// Settings that change in place.
import { isDeepStrictEqual } from "node:util";
import { fingerprint } from "../../base/fingerprint.js";
import { type DnsSettings, dnsAfter } from "../../kubernetes/coredns.js";
import { marksPatch } from "../../kubernetes/nodes.js";
import { publishedFor } from "../uploaded-config.js";
import type { Step } from "../step.js";
import { type ClusterSettings, hostFingerprint } from "../desired-state.js";
import { hasJoined, type Situation } from "./plan-input.js";

export function recordSettings({ wanted: { settings }, observed }: Situation): Step[] {
  if (!settings || fingerprint(settings) === fingerprint(observed.api?.settings ?? {})) return [];
  return [{ kind: "record-settings", settings, why: "the cluster's settings differ" }];
}

/** One at a time. A broken one must not stand in the way of its own removal. */
export function configureControlPlanes(situation: Situation, hosts = situation.serving): Step[] {
  if (!situation.holdsClusterLock) return [];
  const steps: Step[] = [];
  for (const host of hosts) {
    const [controlPlane, restart] = [situation.controlPlaneFor(host), Boolean(host.record?.restart)];
    if (host.record?.controlPlane === fingerprint(controlPlane) && !restart) continue;
    if (situation.isLeaving(host) && !host.servesEtcd) continue;
    const why = `the control plane on ${host.name} has ${restart ? "yet to load its new certificates" : "other settings"}`;
    steps.push({
      kind: "configure-control-plane",
      host: host.name,
      controlPlane,
      restart,
      why,
      after: steps.slice(-1),
    });
  }
  return steps;
}

/** Comes once all control planes agree, and before any node joins: a join reads what it writes. */
export function publish(situation: Situation): Step[] {
  const { serving, observed, facts } = situation;
  const host =
    serving.find((each) => each.servesEtcd && !situation.isLeaving(each)) ?? serving.find((each) => each.servesEtcd);
  if (!situation.holdsClusterLock || !host) return [];
  const controlPlane = situation.controlPlaneFor(host);
  if (isDeepStrictEqual(observed.api?.published, publishedFor(facts, controlPlane))) return [];
  return [
    { kind: "publish", host: host.name, controlPlane, why: "the cluster does not have its control plane's settings" },
  ];
}

export function configure(situation: Situation): Step[] {
  const controlPlanes = configureControlPlanes(situation);
  let previous = controlPlanes;
  const nodes = situation.own.filter(hasJoined).flatMap((host): Step[] => {
    const [node, kubeNode] = [situation.wantedOf(host), situation.kubeNode(host.name)];
    if (!node) return [];
    const on = { host: host.name, node };
    const steps: Step[] = [];
    // A container that another resource has made again has no limits.
    const isUnlimited = (node.cpus && !host.limits.cpus) || (node.memory && !host.limits.memory);
    if (host.record?.settings !== hostFingerprint(node) || (isUnlimited && !situation.facts.onMachines)) {
      steps.push({ kind: "configure-node", ...on, why: `${host.name} has other settings`, after: previous });
      // Settings that stop a kubelet then stop only one.
      previous = [...steps];
    }
    if (!kubeNode || marksPatch(kubeNode, node)) {
      steps.push({ kind: "mark-node", ...on, why: `${host.name} has other labels or taints`, after: [...steps] });
    }
    return steps;
  });
  return [...controlPlanes, ...nodes];
}

export function dnsFor({ dnsReplicas, logDnsQueries }: ClusterSettings, controlPlanes: number): DnsSettings {
  return { replicas: dnsReplicas ?? Math.min(controlPlanes, 2), logsQueries: logDnsQueries };
}

export function tuneDns(situation: Situation): Step[] {
  const { settings, serving, observed } = situation;
  if (!situation.holdsClusterLock || !settings || !observed.api?.dns) return [];
  const dns = dnsFor(settings, serving.length);
  const after = dnsAfter(observed.api.dns, { ...dns, machine: serving[0]?.record?.machine });
  if (isDeepStrictEqual(after, observed.api.dns)) return [];
  return [{ kind: "tune-dns", dns, controlPlanes: serving.map(({ name }) => name), why: "CoreDNS has other settings" }];
}
