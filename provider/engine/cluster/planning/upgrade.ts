// An upgrade: all the checks and downloads first, and then for each hop the control planes, and then the kubelets.
import semver from "semver";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { configureControlPlanes, configureDns, uploadConfig } from "./configure.js";
import { controlPlaneVersionOf, hasJoined, kubeletVersionOf, type PlanInput } from "./plan-input.js";
import { canMovePods } from "./scale-down.js";

const isBefore = (version: string) => (host: ObservedHost) => semver.lt(kubeletVersionOf(host), version);

function prepareFor({ facts, desired, serving }: PlanInput, behind: readonly ObservedHost[]): Step[] {
  const lacking = (version: string): ObservedHost[] =>
    behind.filter(isBefore(version)).filter(({ record }) => !record?.staged?.split(",").includes(version));
  const versions = facts.hops.filter((version) => lacking(version).length > 0);
  const [first] = serving;
  if (versions.length === 0 || !first) return [];

  const steps: Step[] = [];
  const then = (step: Step): unknown => steps.push({ ...step, after: steps.slice(-1) });
  // A cluster that is half upgraded is best carried on, whatever its health.
  const hasBegun = new Set([...behind.map(kubeletVersionOf), ...serving.map(controlPlaneVersionOf)]).size > 1;
  const { force = false, featureGates = {} } = desired.upgrade ?? {};
  if (!force && !hasBegun) then({ kind: "check-health", hosts: behind.map(({ name }) => name) });
  for (const version of versions) {
    const hosts = lacking(version).map(({ name, role }) => ({ name, role }));
    const why = `${hosts.map(({ name }) => name).join(", ")} must be upgraded to ${version}`;
    then({ kind: "stage-release", version, hosts, why });
    if (!force) then({ kind: "validate-feature-gates", host: hosts[0]?.name ?? "", version, featureGates });
  }
  if (!hasBegun) then({ kind: "back-up-etcd", host: first.name, version: controlPlaneVersionOf(first) });
  for (const { name } of behind) then({ kind: "write-record", host: name, record: { staged: facts.hops.join(",") } });
  return steps;
}

export function upgrade(input: PlanInput): Step[] {
  const { desired, observed, facts, serving } = input;
  const staying = observed.hosts.filter(
    (host) => hasJoined(host) && !(host.role === "worker" && input.isLeaving(host)),
  );
  const behind = desired.scope === "cluster" ? staying.filter(isBefore(facts.version)) : [];
  const version = facts.hops.find((hop) => behind.some(isBefore(hop)));
  if (!version) return [];
  const preparation = prepareFor(input, behind);
  if (preparation.length > 0) return preparation;

  const why = `the upgrade to ${version} is not finished`;
  const holdsEtcd = desired.upgrade?.etcd === false;
  const controlPlanes = serving
    .filter((host) => semver.lt(controlPlaneVersionOf(host), version))
    .map(({ name }): Step => ({ kind: "upgrade-control-plane", host: name, version, holdsEtcd, why }));
  const due = behind.filter(isBefore(version));
  const next = due.find(({ role }) => role === "control-plane") ?? due[0];
  const kubelet = next &&
    desired.kubelets && { settings: desired.kubelets[next.role], drain: canMovePods(input, next, [next]) };
  // A lone control plane is down either way, so its servers and its kubelet restart together.
  const isTogether = next && serving.length === 1 && next === serving[0] && controlPlaneVersionOf(next) === version;
  const rolls = configureControlPlanes(input).map((step) => (isTogether ? { ...step, kubelet } : step));
  const earlier = [controlPlanes, rolls, uploadConfig(input), configureDns(input)].find((steps) => steps.length > 0);
  if (earlier) return earlier;

  if (!kubelet) return [];
  return [{ kind: "upgrade-kubelet", host: next.name, version, from: kubeletVersionOf(next), kubelet, why }];
}
