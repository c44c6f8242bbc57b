// A plan is data, so that tests reach every rule with no cluster.

import type { LocalImage } from "../node/images/identify.js";
import type { KubeletSettings } from "../node/kubeadm/components.js";
import type { ControlPlaneSettings } from "../node/kubeadm/configuration.js";
import type { Member } from "../node/kubeadm/etcd.js";
import type { DnsSettings } from "../kubernetes/coredns.js";
import type { Equipment } from "../node/host-config.js";
import type { NodeRecord } from "../node/record.js";
import type { Role } from "../spec/node.js";
import type { WantedFirewalls } from "./firewall/desired.js";
import type { Pulls } from "./registries.js";
import type { Sidecar } from "./sidecars.js";
import type { ClusterSettings, WantedNode } from "./desired-state.js";

interface OnHost {
  readonly host: string;
}

interface OnNode extends OnHost {
  readonly node: WantedNode;
}

interface AtVersion extends OnHost {
  readonly version: string;
}

export interface OnNewNode extends OnNode {
  readonly pulls: Pulls;
}

/** Each kind of step, with what it needs to know. */
export interface Actions {
  prepare: { readonly forHosts: boolean };
  "create-host": OnNode & { readonly owner: string };
  /** It has no `node` when it is another resource's. */
  "start-host": OnHost & { readonly node?: WantedNode };
  "refit-host": OnNode;
  "equip-host": OnHost & {
    readonly role: Role;
    readonly equipment: Equipment;
    readonly mark: string;
    /** The registries whose caches it reaches by name. */
    readonly caches: readonly string[];
    readonly drain?: boolean;
    /** Its part of the cluster answered before, and so has to afterwards. */
    readonly wasServing?: boolean;
  };
  "update-firewalls": { readonly firewalls: WantedFirewalls };
  suspend: OnHost & { readonly on: boolean };
  "stop-host": OnHost;
  "remove-host": OnHost;
  revive: OnHost;
  route: { readonly backends: readonly string[] };
  "await-api": object;
  init: OnNewNode & { readonly controlPlane: ControlPlaneSettings };
  "join-worker": OnNewNode;
  /** `via` is a control plane whose etcd serves. */
  "join-control-plane": OnNewNode & { readonly controlPlane: ControlPlaneSettings; readonly via: string };
  "configure-control-plane": OnHost & { readonly controlPlane: ControlPlaneSettings; readonly restart: boolean };
  /** In a new cluster, `kubeadm init` has done most of it. */
  publish: OnHost & { readonly controlPlane: ControlPlaneSettings; readonly isNew?: boolean };
  /** `controlPlane` is its version, when its certificates are due. */
  renew: OnHost & { readonly kubelet: boolean; readonly controlPlane?: string };
  "check-health": { readonly hosts: readonly string[] };
  stage: { readonly version: string; readonly hosts: readonly Pick<WantedNode, "name" | "role">[] };
  "try-gates": AtVersion & { readonly featureGates: Readonly<Record<string, boolean>> };
  "keep-snapshot": AtVersion;
  note: OnHost & { readonly record: NodeRecord };
  "aim-control-plane": AtVersion & { readonly holdsEtcd: boolean };
  "upgrade-kubelet": AtVersion & { readonly from: string; readonly drain: boolean; readonly kubelet: KubeletSettings };
  "configure-node": OnNode;
  "mark-node": OnNode;
  cordon: OnHost;
  drain: OnHost;
  "delete-node": OnHost;
  "await-etcd": OnHost;
  "remove-member": { readonly member: Member; readonly via: string };
  "record-settings": { readonly settings: ClusterSettings };
  "tune-dns": { readonly dns: DnsSettings; readonly controlPlanes: readonly string[] };
  "configure-pulls": OnHost & { readonly pulls: Pulls };
  "load-image": { readonly image: LocalImage; readonly hosts: readonly string[] };
  "run-sidecar": OnHost & { readonly sidecar: Sidecar };
}

export type Kind = keyof Actions;

export type StepOf<K extends Kind> = Actions[K] & {
  readonly kind: K;
  /** What is amiss, in the words that `refresh` reports. A step that only serves another has none. */
  readonly why?: string;
  readonly after?: readonly Step[];
};

export type Step = { [K in Kind]: StepOf<K> }[Kind];

export const hostOfStep = (step: Step): string | undefined => ("host" in step ? step.host : undefined);

export const nameOf = (step: Step): string =>
  [step.kind, hostOfStep(step) ?? [], "version" in step ? step.version : []].flat().join(" ");
