// The checks that span several properties of a cluster, or of a node.

import semver from "semver";
import { type ClusterSpec, type HostPortRequest, hostPortRequests } from "./cluster.js";
import { containerdProblems } from "./containerd-problems.js";
import { driverProblems, nodeDriverProblems } from "./driver-problems.js";
import { askedDriver, DEFAULT_DRIVER, type DriverName } from "./drivers.js";
import { etcdProblem } from "./etcd.js";
import { kubeletProblems, patchProblems } from "./kubeadm/problems.js";
import { networkingProblems } from "./networking.js";
import type { NodeSettings, Role } from "./node.js";
import { withDefaults } from "./node.js";
import { collide, describeBinding } from "./ports.js";
import { machineKey } from "./ssh.js";
import { minorOf, versionInTag } from "./supported-versions.js";
import { canPatchDns } from "./version.js";

function portProblems(spec: ClusterSpec): string[] {
  const { listenAddress, port: hostPort = 0 } = spec.apiServer;
  const all: HostPortRequest[] = [
    { listenAddress, hostPort, protocol: "tcp", property: "apiServer.port" },
    ...hostPortRequests(spec),
  ];
  return all.flatMap((request, index) => {
    const other = all.slice(0, index).find((earlier) => collide(earlier, request));
    const clash = other && `clashes with ${describeBinding(other)} in ${other.property}`;
    return clash ? `${request.property}: ${describeBinding(request)} ${clash}. Choose another port.` : [];
  });
}

export const SEPARATE_EVENTS_PROBLEM =
  "etcd.separateEvents: it works with one control plane only. Turn it off, or use one control plane.";

function etcdProblems({ etcd, extraArgs, controlPlanes, restoreFrom }: ClusterSpec): string[] {
  const { external, quota, image, separateEvents } = etcd;
  const ofOwn = {
    "etcd.quota": quota,
    "etcd.image": image,
    "etcd.separateEvents": separateEvents,
    "extraArgs.etcd": Object.keys(extraArgs.etcd).length,
    restoreFrom,
  };
  return [
    ...Object.entries(ofOwn).flatMap(([name, value]) =>
      external && value
        ? `${name}: it is for the cluster's own etcd, and cannot be used with etcd.external. Remove one of the two.`
        : [],
    ),
    ...(separateEvents && controlPlanes.length > 1 ? [SEPARATE_EVENTS_PROBLEM] : []),
  ];
}

function runtimeProblems({ containerRuntime, registries, addons }: ClusterSpec): string[] {
  const elsewhere = (hosts: readonly string[]): boolean => hosts.some((host) => host !== "docker.io");
  const refused = {
    "registries.mirrors: Docker takes mirrors of docker.io only. Remove the others.": elsewhere(
      Object.keys(registries.mirrors),
    ),
    "registries.cache: Docker takes a cache of docker.io only. Remove the others.": elsewhere(registries.cache),
    "addons.registry: Docker on a node cannot pull from it. Use images, or another containerRuntime.": addons.registry,
  };
  return containerRuntime === "docker"
    ? Object.entries(refused).flatMap(([problem, isAsked]) => (isAsked ? problem : []))
    : [];
}

const MAX_HOST_NAME = 63;

/** What is wrong with a node once its cluster's name and defaults are known. */
export function nodeProblems(
  hostName: string,
  role: Role,
  node: NodeSettings,
  driver: DriverName = DEFAULT_DRIVER,
  version?: string,
): string[] {
  const { cpus, memory } = node;
  const problems = [...nodeDriverProblems(hostName, node, driver), ...kubeletProblems(hostName, node.kubelet, version)];
  if (hostName.length > MAX_HOST_NAME) {
    problems.push(
      `name: the host name ${hostName} is over ${MAX_HOST_NAME} characters. Shorten the cluster's or the node's.`,
    );
  }
  for (const { nodePath } of node.disks) {
    const outer = node.disks.find((other) => nodePath.startsWith(`${other.nodePath}/`));
    if (outer) problems.push(`disks: on ${hostName}, ${nodePath} is inside ${outer.nodePath}. Put them side by side.`);
  }
  if (role === "control-plane" && cpus !== undefined && cpus < 1) {
    problems.push(`cpus: ${hostName} is a control plane, and needs at least 1. Raise it.`);
  }
  if (role === "control-plane" && memory !== undefined && memory < 2 ** 30) {
    problems.push(`memory: ${hostName} is a control plane, and needs at least "1Gi". Raise it.`);
  }
  return problems;
}

/** What is wrong with properties that are each fine alone. */
export function clusterProblems(spec: ClusterSpec, name: string, version: string): string[] {
  const nodes = [
    ...spec.controlPlanes.map((node) => ({ node, role: "control-plane" as const, list: "controlPlanes" })),
    ...spec.workers.map((node) => ({ node, role: "worker" as const, list: "workers" })),
  ];
  const driver = askedDriver(spec) ?? DEFAULT_DRIVER;
  const settings = nodes.map(({ node }) => withDefaults(spec.nodeDefaults, node));
  const machines = settings.map(({ ssh }) => ssh && machineKey(ssh));
  const problems = nodes.flatMap(({ node, role, list }, index) => {
    if (machines[index] && machines.indexOf(machines[index]) < index)
      return `${list}: two nodes have the machine ${machines[index]}. Give each one of its own.`;
    return nodes.findIndex((other) => other.node.name === node.name) < index
      ? `${list}: two nodes are called "${node.name}". Give each a name of its own.`
      : nodeProblems(`${name}-${node.name}`, role, settings[index] ?? node, driver, version);
  });
  const ofImage = versionInTag(spec.nodeImage) ?? version;
  if (ofImage !== version)
    problems.push(`nodeImage: it holds Kubernetes ${ofImage}, not ${version}. Leave kubernetesVersion out.`);
  if (spec.restoreFrom && !spec.kubernetes)
    problems.push(
      "restoreFrom: it needs Kubernetes, and cannot be used with kubernetes: false. Remove one of the two.",
    );
  if (spec.networking.kubeProxyMode === "nftables" && minorOf(version) < 31) {
    problems.push('networking.kubeProxyMode: "nftables" needs Kubernetes 1.31. Use "iptables", or a newer version.');
  }
  if (spec.componentPatches.some(({ target }) => target === "corednsdeployment") && !canPatchDns(version))
    problems.push('componentPatches: "corednsdeployment" needs Kubernetes 1.31. Remove it, or use a newer version.');
  const ofEtcd = etcdProblem(spec.etcd.image, version);
  if (ofEtcd) problems.push(`etcd.image: ${ofEtcd} Name a later one, or remove it.`);
  if (semver.prerelease(version) && !spec.upgrade.allowPrerelease) {
    problems.push(`kubernetesVersion: ${version} is a pre-release. Choose a release, or set upgrade.allowPrerelease.`);
  }
  return [
    ...problems,
    ...driverProblems(spec, driver),
    ...runtimeProblems(spec),
    ...containerdProblems(spec),
    ...patchProblems(spec.kubeadmConfigPatches, version),
    ...etcdProblems(spec),
    ...portProblems(spec),
    ...networkingProblems(spec.networking, nodes.length),
  ];
}
