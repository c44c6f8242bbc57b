// What one resource asks of a cluster.
import type { AgentSettings } from "../../agent/contract.js";
import { fingerprint } from "../base/fingerprint.js";
import { CONTROL_PLANE_ROLE } from "../kubernetes/nodes.js";
import { type Components, componentsOf, type KubeletSettings, kubeletSettingsOf } from "../node/kubeadm/components.js";
import type { ClusterSpec } from "../spec/cluster.js";
import { askedDriver, supports, usesOwnMachines } from "../spec/drivers.js";
import type { HostEntry } from "../spec/extra-hosts.js";
import { addressesOf, FIRST_BALANCER_SLOT, FIRST_FREE_SLOT, type Identity } from "../spec/identity.js";
import type { Machine } from "../spec/machine.js";
import { type NodeSettings, type Role, withDefaults } from "../spec/node.js";
import { distinctTaints } from "../spec/node-values.js";
import { loadBalancerValues, registryPortIn } from "../spec/own-addons.js";
import type { RuntimeChoice } from "../spec/runtime.js";
import type { RegistryConfig } from "./registries.js";
import { desiredSidecars, type Sidecar } from "./sidecars.js";

export interface DesiredNode extends NodeSettings {
  /** Of the host and of the Node. */
  readonly name: string;
  readonly role: Role;
  readonly ofCluster: KubeletSettings;
  readonly runtime: RuntimeChoice;
  /** The prebuilt image of its container. */
  readonly image?: string;
}

/** Kept in the cluster, where node agents and `ClusterNode`s read it. Add to it, never rename. */
export interface ClusterSettings extends AgentSettings {
  readonly dnsReplicas?: number;
  readonly logDnsQueries: boolean;
  readonly allowDataLoss: boolean;
  readonly extraHosts?: readonly HostEntry[];
}

export interface DesiredState {
  /** A `LocalCluster` looks after all of it. A `ClusterNode` looks after itself, and a control plane after etcd too. */
  readonly scope: "cluster" | Role;
  /** Labels this resource's hosts. It never removes those of another. */
  readonly owner: string;
  readonly nodes: readonly DesiredNode[];
  /** Absent for a `ClusterNode`, which follows the recorded ones. */
  readonly settings?: ClusterSettings;
  readonly components?: Components;
  readonly upgrade?: ClusterSpec["upgrade"] & Pick<ClusterSpec, "featureGates">;
  /** For an upgrade, which reaches the nodes of other resources too. */
  readonly kubelets?: Readonly<Record<Role, KubeletSettings>>;
  readonly sidecars?: readonly Sidecar[];
  readonly registryConfig: RegistryConfig;
  readonly images: readonly string[];
  /** Absent when there are none. */
  readonly extraHosts?: readonly HostEntry[];
  /** The network of the user's that the nodes join. */
  readonly network?: string;
  /** `kubernetes: false`. */
  readonly hostsOnly?: boolean;
  /** The cluster has worked before, so it must never be initialised again. */
  readonly established: boolean;
}

export const CLUSTER_OWNER = "cluster";

const schedulesOnControlPlanes = (spec: Pick<ClusterSpec, "scheduleOnControlPlanes" | "workers">): boolean =>
  spec.scheduleOnControlPlanes ?? spec.workers.length === 0;

/** A node's own settings over its cluster's defaults, with what its role adds. */
export function desiredNode(name: string, role: Role, own: NodeSettings, cluster: ClusterSpec): DesiredNode {
  const settings = {
    ...withDefaults(cluster.nodeDefaults, own),
    ofCluster: kubeletSettingsOf(cluster, role),
    runtime: { ...cluster.runtimeOptions, name: cluster.containerRuntime },
    image: cluster.nodeImage,
  };
  if (role === "worker") return { ...settings, name, role };
  const reserved = schedulesOnControlPlanes(cluster) ? [] : [{ key: CONTROL_PLANE_ROLE, effect: "NoSchedule" }];
  const labels = { [CONTROL_PLANE_ROLE]: "", ...settings.labels };
  return { ...settings, labels, taints: distinctTaints([...reserved, ...settings.taints]), name, role };
}

/** What every node is given, whichever resource declares it. */
export const commonStateOf = (
  spec: ClusterSpec,
): Pick<DesiredState, "registryConfig" | "images" | "extraHosts" | "network" | "hostsOnly"> => ({
  registryConfig: { ...spec.registries, localPort: registryPortIn(spec.addons), runtime: spec.containerRuntime },
  images: spec.images,
  extraHosts: spec.extraHosts.length > 0 ? spec.extraHosts : undefined,
  network: spec.networking.network,
  hostsOnly: !spec.kubernetes,
});

function listedNodes(spec: ClusterSpec, cluster: string): DesiredNode[] {
  const nodesOf = (role: Role, list: ClusterSpec["workers"]): DesiredNode[] =>
    list.map((node) => desiredNode(`${cluster}-${node.name}`, role, node, spec));
  return [...nodesOf("control-plane", spec.controlPlanes), ...nodesOf("worker", spec.workers)];
}

export function machineOf({ name, role, ssh, address, disks }: DesiredNode, owner: string): Machine {
  return { name, role, owner, ssh, address, disks };
}

/** The user's machines among a cluster's arguments. Other drivers have none. */
export const listedMachines = (spec: ClusterSpec, cluster: string): Machine[] =>
  usesOwnMachines(askedDriver(spec)) ? listedNodes(spec, cluster).map((node) => machineOf(node, CLUSTER_OWNER)) : [];

function addressPool({ addons }: ClusterSpec, identity: Identity): string[] | undefined {
  if (!addons["load-balancer"]) return undefined;
  const { addresses } = loadBalancerValues.parse(addons["load-balancer"]);
  // No address on the user's own network is known to be free.
  if (addresses || usesOwnMachines(identity.driver)) return addresses;
  const slots = Array.from(
    { length: FIRST_FREE_SLOT - FIRST_BALANCER_SLOT },
    (_, index) => FIRST_BALANCER_SLOT + index,
  );
  return slots.flatMap((slot) => addressesOf(identity, slot));
}

export function desiredCluster(
  spec: ClusterSpec,
  identity: Identity,
  established: boolean,
  projectDirectory: string,
): DesiredState {
  const { nonMasqueradeCidrs, dnsReplicas, logDnsQueries, vxlan } = spec.networking;
  const { allowDataLoss, featureGates, upgrade } = spec;
  const common = commonStateOf(spec);
  const ports = spec.kubernetes ? spec.ports : [];
  return {
    scope: "cluster",
    owner: CLUSTER_OWNER,
    nodes: listedNodes(spec, identity.name),
    settings: {
      nonMasqueradeCidrs,
      dnsReplicas,
      logDnsQueries,
      vxlan: supports(identity.driver, "networking.vxlan") ? vxlan : undefined,
      allowDataLoss,
      extraHosts: common.extraHosts,
      storage: "storage" in spec.addons,
      loadBalancerAddresses: addressPool(spec, identity),
    },
    sidecars: desiredSidecars(identity, ports, common.registryConfig, [spec.proxy, spec.trustedCaCertificates]),
    ...common,
    components: componentsOf(spec, projectDirectory, identity.secretsKey),
    kubelets: { "control-plane": kubeletSettingsOf(spec, "control-plane"), worker: kubeletSettingsOf(spec, "worker") },
    upgrade: { ...upgrade, featureGates },
    established,
  };
}

/** Stands, in a node's record, for the settings that are applied on its host. */
export function hostFingerprint(node: DesiredNode): string {
  const { cpus, memory, kubelet, sysctls, staticPods, runtime } = node;
  const ofCluster = { ...node.ofCluster, join: undefined };
  return fingerprint({ cpus, memory, kubelet, ofCluster, sysctls, staticPods, cgroupDriver: runtime.cgroupDriver });
}
