// Settings that change in place.
import { isDeepStrictEqual } from "node:util";
import { fingerprint } from "../../base/fingerprint.js";
import { dnsAfter } from "../../kubernetes/coredns.js";
import { labelsAndTaintsPatch } from "../../kubernetes/nodes.js";
import { type ClusterSettings, hostFingerprint } from "../desired-state.js";
import type { Actions, Step, StepOf } from "../step.js";
import { uploadedConfigFor } from "../uploaded-config.js";
import { hasJoined, type PlanInput } from "./plan-input.js";

export function recordSettings({ desired: { settings }, observed }: PlanInput): Step[] {
  if (!settings || fingerprint(settings) === fingerprint(observed.api?.settings ?? {})) return [];
  return [{ kind: "record-settings", settings, why: "the cluster's settings differ from the program" }];
}

/** One at a time. A broken one must not stand in the way of its own removal. */
export function configureControlPlanes(input: PlanInput, hosts = input.serving): StepOf<"configure-control-plane">[] {
  if (!input.holdsClusterLock) return [];
  const steps: StepOf<"configure-control-plane">[] = [];
  for (const host of hosts) {
    const [controlPlane, restart] = [input.controlPlaneFor(host), Boolean(host.record?.restart)];
    if (host.record?.controlPlane === fingerprint(controlPlane) && !restart) continue;
    if (input.isLeaving(host) && !host.servesEtcd) continue;
    const why = `the control plane on ${host.name} has ${restart ? "yet to load its new certificates" : "settings that differ from the program"}`;
    const after = steps.slice(-1);
    steps.push({ kind: "configure-control-plane", host: host.name, controlPlane, restart, why, after });
  }
  return steps;
}

/** Comes once all control planes agree, and before any node joins: a join reads what it writes. */
export function uploadConfig(input: PlanInput): Step[] {
  const { serving, observed, facts, settings } = input;
  const host =
    serving.find((each) => each.servesEtcd && !input.isLeaving(each)) ?? serving.find((each) => each.servesEtcd);
  if (!input.holdsClusterLock || !host) return [];
  const controlPlane = input.controlPlaneFor(host);
  if (isDeepStrictEqual(observed.api?.published, uploadedConfigFor(facts, controlPlane))) return [];
  const why = "the cluster's kubeadm configuration is behind its control plane";
  const coreDns =
    settings &&
    dnsOn(
      settings,
      serving.map(({ name }) => name),
    );
  return [{ kind: "upload-config", host: host.name, controlPlane, coreDns, why }];
}

export function configure(input: PlanInput): Step[] {
  const controlPlanes = configureControlPlanes(input);
  let previous: Step[] = controlPlanes;
  const nodes = input.own.filter(hasJoined).flatMap((host): Step[] => {
    const [node, kubeNode] = [input.desiredOf(host), input.kubeNode(host.name)];
    if (!node) return [];
    const on = { host: host.name, node };
    const steps: Step[] = [];
    // A container that another resource has made again has no limits.
    const isUnlimited = (node.cpus && !host.limits.cpus) || (node.memory && !host.limits.memory);
    if (host.record?.settings !== hostFingerprint(node) || (isUnlimited && input.facts.hostType === "container")) {
      const why = `the settings of ${host.name} differ from the program`;
      steps.push({ kind: "configure-node", ...on, why, after: previous });
      // Settings that stop a kubelet then stop only one.
      previous = [...steps];
    }
    if (!kubeNode || labelsAndTaintsPatch(kubeNode, node)) {
      const why = `the labels or taints of ${host.name} differ from the program`;
      steps.push({ kind: "label-node", ...on, why, after: [...steps] });
    }
    return steps;
  });
  return [...controlPlanes, ...nodes];
}

export function dnsOn(
  { dnsReplicas, logDnsQueries, extraHosts }: ClusterSettings,
  controlPlanes: readonly string[],
): Actions["configure-dns"] {
  const replicas = dnsReplicas ?? Math.min(controlPlanes.length, 2);
  return { dns: { replicas, logsQueries: logDnsQueries, extraHosts }, controlPlanes };
}

export function configureDns(input: PlanInput): Step[] {
  const { settings, serving, observed } = input;
  if (!input.holdsClusterLock || !settings || !observed.api?.dns) return [];
  const coreDns = dnsOn(
    settings,
    serving.map(({ name }) => name),
  );
  const after = dnsAfter(observed.api.dns, { ...coreDns.dns, machine: serving[0]?.record?.machine });
  if (isDeepStrictEqual(after, observed.api.dns)) return [];
  const why = "the settings of CoreDNS differ from the program";
  return [{ kind: "configure-dns", ...coreDns, why }];
}
