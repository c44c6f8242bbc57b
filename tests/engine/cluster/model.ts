// Hosts, etcd and the API as plain data, on which steps have their effects one by one.

import { fingerprint } from "../../../provider/engine/base/fingerprint.js";
import { hostFingerprint } from "../../../provider/engine/cluster/desired-state.js";
import type { Observed } from "../../../provider/engine/cluster/observe.js";
import type { Step } from "../../../provider/engine/cluster/step.js";
import { uploadedConfigFor } from "../../../provider/engine/cluster/uploaded-config.js";
import { dnsAfter } from "../../../provider/engine/kubernetes/coredns.js";
import { cordonPatch, labelsAndTaintsPatch } from "../../../provider/engine/kubernetes/nodes.js";
import { runtimeHash } from "../../../provider/engine/node/host-config.js";
import { UNFINISHED } from "../../../provider/engine/node/record.js";

export const VERSION = "1.34.3";
export const CLUSTER_ID = "model";

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete target[key];
    else target[key] = value?.constructor === Object ? merge(target[key] ?? {}, value) : value;
  }
  return target;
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
  #ids = 0;

  #serves = (member) =>
    [...this.hosts.values()].some((host) => host.memberId === member.id && host.power === "running");

  get hasQuorum() {
    const voters = this.members.filter(({ learner }) => !learner);
    return voters.filter(this.#serves).length > voters.length / 2;
  }

  #servesEtcd(host) {
    return (
      this.hasQuorum &&
      this.members.some((member) => member.id === host?.memberId && !member.learner && this.#serves(member))
    );
  }

  get hasApi() {
    const { power, backends } = this.gateway;
    return power === "running" && backends.some(({ name }) => this.#servesEtcd(this.hosts.get(name)));
  }

  observe(): Observed {
    const hosts = [...this.hosts.values()].map(({ record, ...host }) =>
      host.power === "running" ? { ...host, record, servesEtcd: this.#servesEtcd(host) } : host,
    );
    const nodes = [...this.nodes.values()].map((node) => {
      const status = this.hosts.get(node.metadata.name)?.power === "running" ? "True" : "Unknown";
      return { ...node, status: { conditions: [{ type: "Ready", status }] } };
    });
    const api = this.hasApi
      ? { nodes, settings: this.settings, dns: this.dns, published: this.published, claims: this.claims }
      : undefined;
    return structuredClone({
      hosts,
      endpoint: this.gateway,
      components: this.components,
      sidecars: [...this.sidecars.values()],
      members: this.hasQuorum ? this.members : undefined,
      api,
    });
  }

  #need(condition: unknown, what: string) {
    if (!condition) throw new Error(`a step was taken without ${what}`);
  }

  *#prepareJoin(step, host) {
    this.#need(host?.power === "running" && !host.record.version, "a fresh host");
    host.record.version = UNFINISHED;
    yield;
    if (step.kind === "init") {
      this.births++;
      this.members = [];
      this.nodes.clear();
      this.settings = undefined;
      this.dns = { replicas: 2, corefile: ".:53 {\n}\n" };
    } else {
      this.#need(this.hasApi, "the API");
    }
    if (host.role === "control-plane") {
      const member = { id: `${++this.#ids}`, address: host.addresses[0], learner: true };
      this.#need(!this.members.some(({ learner, address }) => learner || address === member.address), "room in etcd");
      const others = [...this.hosts.values()].filter((other) => this.#servesEtcd(other));
      this.#need(
        others.every(({ elects }) => elects),
        "leader election",
      );
      this.members.push(member);
      yield;
      Object.assign(host, { memberId: member.id, elects: step.controlPlane.leaderElection });
      member.learner = false;
      yield;
    }
    this.#need(!this.nodes.has(host.name), "the old Node being deleted");
    this.nodes.set(host.name, { metadata: { name: host.name }, spec: {} });
    yield;
    const controlPlane = step.controlPlane && fingerprint(step.controlPlane);
    Object.assign(host.record, {
      controlPlane,
      registries: fingerprint(step.registryConfig),
      settings: hostFingerprint(step.node),
      version: this.version,
    });
    if (step.controlPlane) [this.components, host.apiServer] = [step.controlPlane, step.controlPlane.version];
  }

  /** Yields wherever a run can be cut short. */
  *perform(step: Step) {
    const host = this.hosts.get(step.host);
    const needsApi = [
      "label-node",
      "cordon",
      "drain",
      "delete-node",
      "record-settings",
      "configure-dns",
      "await-api",
      "upload-config",
      "upgrade-kubelet",
    ];
    if (needsApi.includes(step.kind)) this.#need(this.hasApi, `the API (${step.kind})`);
    switch (step.kind) {
      case "create-host": {
        let slot = 10;
        while ([...this.hosts.values()].some(({ addresses }) => addresses[0] === `10.0.0.${slot}`)) slot++;
        const { name, role } = step.node;
        this.hosts.set(name, {
          name,
          role,
          owner: step.owner,
          addresses: [step.node.address ?? `10.0.0.${slot}`],
          power: "missing",
          record: { files: this.nodeFiles },
          limits: {},
          images: {},
          mounts: step.node.mounts,
          gpus: step.node.gpus,
          machine: step.node.ssh?.host,
        });
        yield;
        this.hosts.get(name).power = "running";
        break;
      }
      case "provision-host":
        host.record.equipment = UNFINISHED;
        yield;
        Object.assign(host.record, { equipment: step.hash, runtime: runtimeHash(step.hostConfig) });
        break;
      case "update-node-files":
        host.record.files = undefined;
        yield;
        host.record.files = this.nodeFiles;
        break;
      case "suspend":
        host.record.suspended = step.on ? "yes" : undefined;
        break;
      case "start-host":
        this.#need(host.power !== "unreachable", "a machine that answers");
        host.power = "running";
        break;
      case "remove-host":
        if (this.sidecars.delete(step.host)) break;
        host.power = "missing";
        yield;
        this.hosts.delete(step.host);
        break;
      case "configure-endpoint": {
        const backends = step.backends.map((name) => ({ name, address: this.hosts.get(name).addresses[0] }));
        this.gateway = { power: "running", backends };
        break;
      }
      case "init":
      case "join-worker":
      case "join-control-plane":
        yield* this.#prepareJoin(step, host);
        break;
      case "configure-control-plane":
        host.record.controlPlane = UNFINISHED;
        yield;
        host.elects = step.controlPlane.leaderElection;
        this.#need(
          step.controlPlane.version === host.apiServer || host.has?.includes(step.controlPlane.version),
          "its programs",
        );
        host.apiServer = step.controlPlane.version;
        host.record.controlPlane = fingerprint(step.controlPlane);
        break;
      case "configure-node":
        host.record.settings = hostFingerprint(step.node);
        break;
      case "label-node":
        merge(this.nodes.get(step.host), labelsAndTaintsPatch(this.nodes.get(step.host), step.node) ?? {});
        break;
      case "cordon":
        merge(this.nodes.get(step.host), cordonPatch(this.nodes.get(step.host)));
        break;
      case "delete-node":
        this.nodes.delete(step.host);
        break;
      case "remove-etcd-member":
        this.#need(this.#servesEtcd(this.hosts.get(step.via)), "a member that serves");
        this.members = this.members.filter(({ id }) => id !== step.member.id);
        break;
      case "record-settings":
        this.settings = step.settings;
        break;
      case "configure-dns":
        this.dns = dnsAfter(this.dns, step.dns);
        break;
      case "upload-config":
        this.published = uploadedConfigFor({ clusterId: CLUSTER_ID }, step.controlPlane);
        break;
      case "stage-release":
        for (const { name } of step.hosts)
          this.hosts.get(name).has = [...(this.hosts.get(name).has ?? []), step.version];
        break;
      case "write-record":
        Object.assign(host.record, step.record);
        break;
      case "upgrade-control-plane":
        host.record.plane = step.version;
        break;
      case "upgrade-kubelet":
        this.#need(host.has?.includes(step.version), "its programs");
        this.#need(this.published.version === step.version, "kubeadm's own upgrade");
        host.record.version = step.version;
        break;
      case "recreate-host":
        host.power = "missing";
        yield;
        Object.assign(host, { power: "running", mounts: step.node.mounts, gpus: step.node.gpus });
        break;
      case "configure-registries":
        host.record.registries = fingerprint(step.registryConfig);
        break;
      case "load-image":
        for (const name of step.hosts) this.hosts.get(name).images[step.image.names[0]] = step.image.content;
        break;
      case "run-sidecar":
        this.sidecars.set(step.host, { name: step.host, power: "running", fingerprint: step.sidecar.fingerprint });
        break;
    }
    yield;
  }
}
