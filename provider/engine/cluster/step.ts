// A plan is data, so that tests reach every rule with no cluster.

import type { DnsSettings } from "../kubernetes/coredns.js";
import type { HostConfig } from "../node/host-config.js";
import type { LocalImage } from "../node/images/identify.js";
import type { KubeletSettings } from "../node/kubeadm/components.js";
import type { ControlPlaneSettings } from "../node/kubeadm/configuration.js";
import type { Member } from "../node/kubeadm/etcd.js";
import type { NodeRecord } from "../node/record.js";
import type { HostEntry } from "../spec/extra-hosts.js";
import type { Role } from "../spec/node.js";
import type { ClusterSettings, DesiredNode } from "./desired-state.js";
import type { DesiredFirewalls } from "./firewall/desired.js";
import type { RegistryConfig } from "./registries.js";
import type { Sidecar } from "./sidecars.js";

interface OnHost {
  readonly host: string;
}

interface OnNode extends OnHost {
  readonly node: DesiredNode;
}

interface AtVersion extends OnHost {
  readonly version: string;
}

export interface OnNewNode extends OnNode {
  readonly registryConfig: RegistryConfig;
}

export interface KubeletUpgrade {
  readonly settings: KubeletSettings;
  readonly drain: boolean;
}

/** Each kind of step, with what it needs to know. */
export interface Actions {
  prepare: { readonly forHosts: boolean };
  "create-host": OnNode & { readonly owner: string };
  /** It has no `node` when it is another resource's. */
  "start-host": OnHost & { readonly node?: DesiredNode };
  "recreate-host": OnNode;
  "provision-host": OnHost & {
    readonly role: Role;
    readonly hostConfig: HostConfig;
    readonly hash: string;
    /** The registries whose caches it reaches by name. */
    readonly caches: readonly string[];
    readonly drain?: boolean;
    /** Its part of the cluster answered before, and so has to afterwards. */
    readonly wasServing?: boolean;
  };
  /** Without a network, it leaves the one that it has joined. */
  "join-network": OnHost & { readonly network?: string };
  "configure-extra-hosts": OnHost & { readonly entries: readonly HostEntry[]; readonly hash: string };
  "update-node-files": OnHost;
  "update-firewalls": { readonly firewalls: DesiredFirewalls };
  suspend: OnHost & { readonly on: boolean };
  "stop-host": OnHost;
  "remove-host": OnHost;
  "restart-services": OnHost;
  "configure-endpoint": { readonly backends: readonly string[] };
  "await-api": object;
  init: OnNewNode & { readonly controlPlane: ControlPlaneSettings };
  "join-worker": OnNewNode;
  /** `via` is a control plane whose etcd serves. */
  "join-control-plane": OnNewNode & { readonly controlPlane: ControlPlaneSettings; readonly via: string };
  /** With `kubelet`, that moves to the control plane's version in the same restart. */
  "configure-control-plane": OnHost & {
    readonly controlPlane: ControlPlaneSettings;
    readonly restart: boolean;
    readonly kubelet?: KubeletUpgrade;
  };
  /** In a new cluster, `kubeadm init` has done most of it. */
  "upload-config": OnHost & {
    readonly controlPlane: ControlPlaneSettings;
    readonly isNew?: boolean;
    readonly coreDns?: Actions["configure-dns"];
  };
  /** `controlPlane` is its version, when its certificates are due. */
  "renew-certificates": OnHost & { readonly kubelet: boolean; readonly controlPlane?: string };
  "check-health": { readonly hosts: readonly string[] };
  "stage-release": { readonly version: string; readonly hosts: readonly Pick<DesiredNode, "name" | "role">[] };
  "validate-feature-gates": AtVersion & { readonly featureGates: Readonly<Record<string, boolean>> };
  "back-up-etcd": AtVersion;
  "write-record": OnHost & { readonly record: NodeRecord };
  "upgrade-control-plane": AtVersion & { readonly holdsEtcd: boolean };
  "upgrade-kubelet": AtVersion & { readonly from: string; readonly kubelet: KubeletUpgrade };
  "configure-node": OnNode;
  "label-node": OnNode;
  cordon: OnHost;
  drain: OnHost;
  "delete-node": OnHost;
  "await-etcd": OnHost;
  "remove-etcd-member": { readonly member: Member; readonly via: string };
  "record-settings": { readonly settings: ClusterSettings };
  "configure-dns": { readonly dns: DnsSettings; readonly controlPlanes: readonly string[] };
  "configure-registries": OnHost & { readonly registryConfig: RegistryConfig };
  "load-image": { readonly image: LocalImage; readonly hosts: readonly string[] };
  "run-sidecar": OnHost & { readonly sidecar: Sidecar };
}

export type Kind = keyof Actions;

export type StepOf<K extends Kind> = Actions[K] & {
  readonly kind: K;
  /** The drift that it repairs, in the words that `refresh` reports. A step that only serves another has none. */
  readonly why?: string;
  readonly after?: readonly Step[];
};

export type Step = { [K in Kind]: StepOf<K> }[Kind];

export const hostOfStep = (step: Step): string | undefined => ("host" in step ? step.host : undefined);

export const nameOf = (step: Step): string =>
  [step.kind, hostOfStep(step) ?? [], "version" in step ? step.version : []].flat().join(" ");
