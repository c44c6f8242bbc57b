import { PermanentError } from "../../base/errors.js";
import { type KubeNode, whyNotReady } from "../../kubernetes/nodes.js";
import type { ProxyAndCa } from "../../node/environment.js";
import type { LocalImage } from "../../node/images/identify.js";
import type { ControlPlaneSettings } from "../../node/kubeadm/configuration.js";
import type { Member } from "../../node/kubeadm/etcd.js";
import { UNFINISHED } from "../../node/record.js";
import { SEPARATE_EVENTS_PROBLEM } from "../../spec/cluster-problems.js";
import type { HostType } from "../../spec/drivers.js";
import { keyOf } from "../../spec/machine.js";
import type { ClusterSettings, DesiredNode, DesiredState } from "../desired-state.js";
import type { DesiredFirewalls } from "../firewall/desired.js";
import type { Observed, ObservedHost } from "../observe.js";

export interface Facts {
  readonly observed: Observed;
  readonly desired: DesiredState;
  /** What `desired.images` stand for. */
  readonly images: readonly LocalImage[];
  readonly version: string;
  /** The versions that the oldest node has to go through, up to `version`. */
  readonly hops: readonly string[];
  /** The version of this release's scripts and agent. */
  readonly nodeFiles: string;
  readonly clusterId: string;
  readonly needsNetwork: boolean;
  /** The program's, for a `ClusterNode`. Without it, the one that the cluster has recorded holds. */
  readonly allowDataLoss?: boolean;
  readonly proxyAndCa?: ProxyAndCa;
  readonly hostType: HostType;
  /** Set when the hosts are not containers. */
  readonly firewalls?: DesiredFirewalls;
  /** The hosts whose firewall rules are not as they should be. */
  readonly staleFirewalls?: readonly string[];
  /** The hosts that this run has started, restarted or cut off from the API. They get time, and no second restart. */
  readonly touched: ReadonlySet<string>;
}

/** kubeadm has never run on it. */
export const isFresh = ({ record }: ObservedHost): boolean => record !== undefined && record.version === undefined;
/** kubeadm failed on it, or was cut short. */
export const isPartlyJoined = ({ record }: ObservedHost): boolean => record?.version === UNFINISHED;
export const hasJoined = (host: ObservedHost): boolean => host.record?.version !== undefined && !isPartlyJoined(host);

/** Of its kubelet. It is asked only of a host that has joined. */
export const kubeletVersionOf = ({ record }: ObservedHost): string => record?.version ?? "";
/** In an upgrade, a control plane runs ahead of its kubelet. */
export const controlPlaneVersionOf = (host: ObservedHost): string => host.record?.plane ?? kubeletVersionOf(host);

export const majorityOf = (count: number): number => Math.floor(count / 2) + 1;

/** The facts, indexed for the questions that the stages share. */
export class PlanInput {
  readonly observed: Observed;
  readonly desired: DesiredState;
  /** This resource's hosts. */
  readonly own: readonly ObservedHost[];
  /** Those of its own that are to go. */
  readonly leaving: readonly ObservedHost[];
  /** Those that it starts and keeps running: a `LocalCluster` does so for its `ClusterNode`s too. */
  readonly managed: readonly ObservedHost[];
  /** Of every resource. */
  readonly controlPlanes: readonly ObservedHost[];
  readonly #hosts: Map<string, ObservedHost>;
  readonly #desired: Map<string, DesiredNode>;
  readonly #nodes: Map<string, KubeNode>;

  constructor(readonly facts: Facts) {
    const { observed, desired } = facts;
    this.observed = observed;
    this.desired = desired;
    this.own = observed.hosts.filter(({ owner }) => owner === desired.owner);
    this.controlPlanes = observed.hosts.filter(({ role }) => role === "control-plane");
    this.#hosts = new Map(observed.hosts.map((host) => [host.name, host]));
    this.#desired = new Map(desired.nodes.map((node) => [node.name, node]));
    this.#nodes = new Map(observed.api?.nodes.map((node) => [node.metadata.name, node]));
    this.leaving = this.own.filter((host) => this.isLeaving(host));
    this.managed = desired.scope === "cluster" ? observed.hosts : this.own;
  }

  /** Only those who do may touch etcd, the API's endpoint and other resources' control planes. */
  get holdsClusterLock(): boolean {
    return this.desired.scope !== "worker";
  }

  get settings(): ClusterSettings | undefined {
    return this.desired.settings ?? this.observed.api?.settings;
  }

  get voters(): Member[] {
    return this.observed.members?.filter(({ learner }) => !learner) ?? [];
  }

  /** The control planes that have joined and, as far as is known, have not left. */
  get serving(): ObservedHost[] {
    return this.controlPlanes.filter((host) => hasJoined(host) && (!this.observed.members || this.memberOn(host)));
  }

  /**
   * What a control plane is to run: one that has joined, or else a new one.
   * Leader election is on before a second joins, and stays on until it has left.
   */
  controlPlaneFor(host: ObservedHost | undefined = this.serving[0]): ControlPlaneSettings {
    const components = this.desired.components ?? this.observed.components;
    if (!components) throw new Error("No control plane has the cluster's settings.");
    const coming = this.desired.nodes.filter(({ role }) => role === "control-plane");
    const leaderElection = new Set([...this.serving, ...coming].map(({ name }) => name)).size > 1;
    if (leaderElection && components.separateEvents) throw new PermanentError(SEPARATE_EVENTS_PROBLEM);
    const etcdImage = components.etcdImage ?? (host?.record?.heldEtcd || undefined);
    const version = host ? controlPlaneVersionOf(host) : this.facts.version;
    return { ...components, etcdImage, leaderElection, version };
  }

  host(name: string): ObservedHost | undefined {
    return this.#hosts.get(name);
  }

  kubeNode(name: string): KubeNode | undefined {
    return this.#nodes.get(name);
  }

  /** What this resource wants the host to be. A host cannot change its role, its machine or its address. */
  desiredOf(host: ObservedHost): DesiredNode | undefined {
    const node = this.#desired.get(host.name);
    if (host.owner !== this.desired.owner || node?.role !== host.role) return undefined;
    const hasAddress = !node.address || host.power === "unreachable" || host.addresses.includes(node.address);
    return !host.machine || (host.machine === keyOf(node) && hasAddress) ? node : undefined;
  }

  isLeaving(host: ObservedHost): boolean {
    return host.owner === this.desired.owner && !this.desiredOf(host);
  }

  memberOn(host: ObservedHost): Member | undefined {
    return this.observed.members?.find(({ address }) => address === host.addresses[0]);
  }

  hostOf(member: Member): ObservedHost | undefined {
    return this.controlPlanes.find(({ addresses }) => addresses[0] === member.address);
  }

  whyNotReady({ name }: ObservedHost): string | undefined {
    return whyNotReady(this.kubeNode(name), this.facts.needsNetwork);
  }
}
