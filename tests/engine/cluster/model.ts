// Hosts, etcd and the API as plain data. model-driver.ts and model-steps.ts change it.
import type { Observed } from "../../../provider/engine/cluster/observe.js";

export const VERSION = "1.34.3";

export function need(condition: unknown, what: string) {
  if (!condition) throw new Error(`a step was taken without ${what}`);
}

export class Model {
  hosts = new Map();
  members = [];
  nodes = new Map();
  gateway = { power: "missing", backends: [] };
  sidecars = new Map();
  settings;
  published = {};
  components;
  /** The version that new nodes get. */
  version = VERSION;
  nodeFiles = "first";
  dns;
  claims = [];
  /** Counts the times that etcd was started empty. */
  births = 0;
  lastMemberId = 0;
  /** The version of the control plane when etcd was last backed up. */
  backup;
  /** A recreated control plane then serves only once a step has waited for it. */
  hasSlowEtcd = false;
  /** The only API server was away, and no kubelet has reported since. */
  hasStaleNodes = false;

  clone() {
    return Object.assign(new Model(), structuredClone({ ...this }));
  }

  #serves({ id }) {
    for (const host of this.hosts.values())
      if (host.memberId === id) return host.power === "running" && !host.isStarting && !host.isHung;
    return false;
  }

  get hasQuorum() {
    const voters = this.members.filter(({ learner }) => !learner);
    return voters.filter((member) => this.#serves(member)).length > voters.length / 2;
  }

  servesEtcd(host) {
    const member = this.members.find(({ id }) => id === host?.memberId);
    return member !== undefined && !member.learner && this.#serves(member) && this.hasQuorum;
  }

  get hasApi() {
    const { power, backends } = this.gateway;
    return power === "running" && backends.some(({ name }) => this.servesEtcd(this.hosts.get(name)));
  }

  isReady(name: string) {
    const host = this.hosts.get(name);
    return this.nodes.has(name) && host?.power === "running" && !host.isHung;
  }

  /** What waiting achieves. */
  finishStarting(hosts = this.hosts.values()) {
    for (const host of hosts) host.isStarting = false;
    this.hasStaleNodes = false;
  }

  /** The addresses that a machine's firewall has to let in. */
  get peers() {
    return [...this.hosts.values()].map(({ addresses }) => addresses[0]).sort();
  }

  /** A machine has a firewall once it is provisioned. */
  get staleFirewalls() {
    const peers = this.peers.join();
    return [...this.hosts.values()].filter(
      ({ power, record, allowed }) => power === "running" && record.equipment && allowed?.join() !== peers,
    );
  }

  observe(): Observed {
    const hosts = [...this.hosts.values()].map((host) =>
      host.power === "running"
        ? { ...host, record: { ...host.record }, images: { ...host.images }, servesEtcd: this.servesEtcd(host) }
        : { ...host, record: undefined, images: undefined, expiring: undefined },
    );
    const nodes = [...this.nodes].map(([name, node]) => {
      const status = this.isReady(name) && !this.hasStaleNodes ? "True" : "Unknown";
      return { ...node, status: { conditions: [{ type: "Ready", status }] } };
    });
    const { settings, dns, published, claims } = this;
    return {
      hosts,
      endpoint: { ...this.gateway },
      components: this.components,
      sidecars: [...this.sidecars.values()].map((sidecar) => ({ ...sidecar })),
      members: this.hasQuorum ? this.members.map((member) => ({ ...member })) : undefined,
      api: this.hasApi ? { nodes, settings, dns, published, claims } : undefined,
    };
  }
}
