// What each kind of step does to the model. A generator yields wherever a run can be cut short.
import { fingerprint } from "../../../provider/engine/base/fingerprint.js";
import { CONVERGE_DEPENDENCIES } from "../../../provider/engine/cluster/converge-dependencies.js";
import { hostFingerprint } from "../../../provider/engine/cluster/desired-state.js";
import { nameOf, type Step } from "../../../provider/engine/cluster/step.js";
import type { Context } from "../../../provider/engine/cluster/steps/context.js";
import { uploadedConfigFor } from "../../../provider/engine/cluster/uploaded-config.js";
import { dnsAfter } from "../../../provider/engine/kubernetes/coredns.js";
import { cordonPatch, labelsAndTaintsPatch } from "../../../provider/engine/kubernetes/nodes.js";
import { runtimeHash } from "../../../provider/engine/node/host-config.js";
import { UNFINISHED } from "../../../provider/engine/node/record.js";
import { type Model, need } from "./model.js";
import type { Scheduler } from "./scheduler.js";

function merged(target, patch) {
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = value?.constructor === Object ? merged(result[key], value) : value;
  }
  return result;
}

const patchNode = ({ nodes }: Model, name: string, patchOf) =>
  void nodes.set(name, merged(nodes.get(name), patchOf(nodes.get(name)) ?? {}));

const register = ({ nodes }: Model, name: string) => nodes.set(name, { metadata: { name }, spec: {} });

const withApi = (effects) => (model: Model, step, host, identity) => {
  need(model.hasApi, `the API (${step.kind})`);
  return effects(model, step, host, identity);
};

function* join(model: Model, step, host) {
  need(host?.power === "running" && !host.record.version, "a fresh host");
  host.record.version = UNFINISHED;
  yield;
  if (step.kind === "init") {
    model.births++;
    model.members = [];
    model.nodes.clear();
    model.settings = undefined;
    model.dns = { replicas: 2, corefile: ".:53 {\n}\n" };
  } else {
    need(model.hasApi, "the API");
  }
  const serving = model.members.flatMap(({ id }) =>
    [...model.hosts.values()].filter((other) => other.memberId === id && model.servesEtcd(other)),
  );
  need(
    serving.every(({ allowed }) => allowed?.includes(host.addresses[0]) ?? true),
    "a way through the control planes' firewalls",
  );
  if (host.role === "control-plane") {
    const member = { id: `${++model.lastMemberId}`, address: host.addresses[0], learner: true };
    need(!model.members.some(({ learner, address }) => learner || address === member.address), "room in etcd");
    need(
      serving.every(({ elects }) => elects),
      "leader election",
    );
    model.members.push(member);
    yield;
    Object.assign(host, { memberId: member.id, elects: step.controlPlane.leaderElection });
    member.learner = false;
    yield;
  }
  need(!model.nodes.has(host.name), "the old Node being deleted");
  register(model, host.name);
  yield;
  Object.assign(host.record, {
    controlPlane: step.controlPlane && fingerprint(step.controlPlane),
    registries: fingerprint(step.registryConfig),
    settings: hostFingerprint(step.node),
    version: model.version,
  });
  if (step.controlPlane) [model.components, host.apiServer] = [step.controlPlane, step.controlPlane.version];
}

/** The step only calls the driver or runs a script, so the product's own code runs, on the model driver. */
const REAL = Symbol("real");

export const MODEL_STEPS = {
  prepare: REAL,
  "create-host": REAL,
  "start-host": REAL,
  "recreate-host": REAL,
  "stop-host": REAL,
  "remove-host": REAL,
  "configure-endpoint": REAL,
  "write-record": REAL,
  "join-network": REAL,
  suspend: REAL,

  *"provision-host"(_model, step, { record }) {
    record.equipment = UNFINISHED;
    yield;
    Object.assign(record, { equipment: step.hash, runtime: runtimeHash(step.hostConfig) });
  },
  *"configure-extra-hosts"(_model, { hash }, { record }) {
    record.extraHosts = UNFINISHED;
    yield;
    record.extraHosts = hash;
  },
  *"update-node-files"(model, _step, { record }) {
    record.files = undefined;
    yield;
    record.files = model.nodeFiles;
  },
  *"update-firewalls"(model) {
    for (const host of model.staleFirewalls) {
      host.allowed = model.peers;
      yield;
    }
  },
  "restart-services"(model, _step, host) {
    host.isHung = false;
    if (model.hasApi && !model.nodes.has(host.name)) register(model, host.name);
  },
  "await-api"(model) {
    model.finishStarting();
    need(model.hasApi, "the API (await-api)");
  },
  "await-etcd"(model, _step, host) {
    model.finishStarting([host]);
    need(model.servesEtcd(host), "an etcd that will answer");
  },
  init: join,
  "join-worker": join,
  "join-control-plane": join,
  *"configure-control-plane"(model, { controlPlane, restart, kubelet }, host) {
    need(!kubelet || model.members.length === 1, "being the only control plane");
    host.record.controlPlane = UNFINISHED;
    yield;
    host.elects = controlPlane.leaderElection;
    need(controlPlane.version === host.apiServer || host.has?.includes(controlPlane.version), "its programs");
    host.apiServer = controlPlane.version;
    if (restart) [host.hasOldCertificates, host.record.restart] = [false, ""];
    host.record.controlPlane = fingerprint(controlPlane);
    model.hasStaleNodes = model.members.length === 1 && !controlPlane.leaderElection;
  },
  "upload-config": withApi((model, step, _host, identity) => {
    model.published = uploadedConfigFor(identity, step.controlPlane);
  }),
  *"renew-certificates"(_model, step, host) {
    if (step.controlPlane) {
      host.record.restart = "due";
      yield;
      host.expiring = host.expiring.filter(({ name }) => name === "kubelet");
      host.hasOldCertificates = true;
      yield;
    }
    if (step.kubelet) host.expiring = host.expiring.filter(({ name }) => name !== "kubelet");
  },
  "check-health": withApi((model, { hosts }) =>
    need(
      hosts.every((name) => model.isReady(name)),
      "a healthy cluster",
    ),
  ),
  "stage-release"(model, { hosts, version }) {
    for (const host of hosts.map(({ name }) => model.hosts.get(name))) host.has = [...(host.has ?? []), version];
  },
  "validate-feature-gates": (_model, { version }, host) => need(host.has?.includes(version), "its programs"),
  "back-up-etcd"(model, _step, host) {
    need(model.servesEtcd(host), "a member that serves");
    model.backup = host.apiServer;
  },
  "upgrade-control-plane"(_model, { version }, { record }) {
    record.plane = version;
  },
  "upgrade-kubelet": withApi((model, { version }, host) => {
    need(host.has?.includes(version), "its programs");
    need(model.published.version === version, "kubeadm's own upgrade");
    host.record.version = version;
  }),
  *"configure-node"(_model, { node }, host) {
    host.record.settings = UNFINISHED;
    yield;
    host.limits = { cpus: node.cpus, memory: node.memory };
    host.record.settings = hostFingerprint(node);
  },
  "label-node": withApi((model, { host, node }) => patchNode(model, host, (each) => labelsAndTaintsPatch(each, node))),
  cordon: withApi((model, { host }) => patchNode(model, host, cordonPatch)),
  drain: withApi((model, { host }) => {
    need(model.nodes.get(host).spec.unschedulable, "a cordon");
    need(model.isReady(host), "a kubelet that can end its pods");
  }),
  "delete-node": withApi((model, { host }) => void model.nodes.delete(host)),
  "remove-etcd-member"(model, { member, via }) {
    need(model.servesEtcd(model.hosts.get(via)), "a member that serves");
    model.members = model.members.filter(({ id }) => id !== member.id);
  },
  "record-settings": withApi((model, { settings }) => {
    model.settings = settings;
  }),
  "configure-dns": withApi((model, { dns, controlPlanes }) => {
    model.dns = dnsAfter(model.dns, { ...dns, machine: model.hosts.get(controlPlanes[0]).record.machine });
  }),
  *"configure-registries"(_model, { registryConfig }, { record }) {
    record.registries = UNFINISHED;
    yield;
    record.registries = fingerprint(registryConfig);
  },
  "load-image"(model, { image, hosts }) {
    for (const name of hosts) model.hosts.get(name).images[image.names[0]] = image.content;
  },
  *"run-sidecar"({ sidecars }, { sidecar: { name, fingerprint } }) {
    sidecars.set(name, { name, power: "stopped", fingerprint });
    yield;
    sidecars.get(name).power = "running";
  },
};

export function performOnModel(model: Model, scheduler: Scheduler, context: Context, step: Step) {
  const effects = MODEL_STEPS[step.kind];
  if (effects === REAL) return CONVERGE_DEPENDENCIES.perform(context, step);
  return scheduler.run(nameOf(step), () => effects(model, step, model.hosts.get(step.host), context.cluster.identity));
}
