// What each kind of step does. Every one is safe to run twice.

import { drain } from "../../kubernetes/drain.js";
import { hostKindOf } from "../../node/node-files.js";
import { program } from "../../node/paths.js";
import { writeRecord } from "../../node/record.js";
import { installNodeFiles } from "../../node/scripts.js";
import { execute } from "../../transport/host.js";
import { updateFirewalls } from "../firewall/update.js";
import { writeSettings } from "../settings.js";
import { backUpEtcd } from "../snapshots/take.js";
import type { Kind, Step, StepOf } from "../step.js";
import type { Context } from "./context.js";
import { configureControlPlane } from "./control-plane.js";
import { awaitApi, configureEndpoint } from "./endpoint.js";
import { awaitEtcd, removeMember } from "./etcd-members.js";
import { configureExtraHosts } from "./extra-hosts.js";
import { configureRegistries, loadOnHosts } from "./images.js";
import { init, joinControlPlane, joinWorker } from "./join.js";
import { configureDns, cordon, deleteNode, labelNode } from "./node-objects.js";
import { configureNode, hostOptionsOf } from "./node-setup.js";
import { provisionHost } from "./provision-host.js";
import { renewCertificates } from "./renew-certificates.js";
import { restartServices } from "./restart-services.js";
import { runSidecar } from "./sidecars.js";
import { checkHealth, stageOnHosts, upgradeControlPlane, upgradeKubelet, validateFeatureGates } from "./upgrade.js";
import { uploadConfig } from "./upload-config.js";

export interface Action<S> {
  /** Its progress report. Quick steps have none. */
  does?(step: S): string;
  /** It may download or move data, which is slow, and fails by itself when that stalls. */
  readonly unlimited?: boolean;
  /** It starts or restarts its host, or the kubelet there. The host then gets time, and no second restart. */
  readonly restartsHost?: boolean;
  /** The API may be away for a while, and the Nodes then look lost until their kubelets have reported again. */
  readonly interruptsApi?: boolean;
  perform(context: Context, step: S): Promise<void>;
}

export const ACTIONS: { [K in Kind]: Action<StepOf<K>> } = {
  prepare: {
    unlimited: true,
    perform: async ({ cluster, operation }, { forHosts }) => cluster.driver.prepare?.(forHosts, operation),
  },
  "create-host": {
    restartsHost: true,
    does: ({ host }) => `starting ${host}`,
    perform: ({ cluster, operation }, { node, owner }) =>
      cluster.driver.create({ name: node.name, role: node.role, owner, ...hostOptionsOf(node) }, operation),
  },
  "start-host": {
    restartsHost: true,
    unlimited: true,
    does: ({ host }) => `starting ${host}`,
    perform: ({ cluster, operation }, { host, node }) =>
      cluster.driver.start(host, operation, node && hostOptionsOf(node)),
  },
  "recreate-host": {
    restartsHost: true,
    unlimited: true,
    does: ({ host }) => `restarting ${host} with its new settings`,
    perform: async ({ cluster, operation }, { host, node }) =>
      cluster.driver.recreate?.(host, hostOptionsOf(node), operation),
  },
  "provision-host": {
    restartsHost: true,
    unlimited: true,
    does: ({ host }) => `provisioning ${host}`,
    perform: provisionHost,
  },
  "join-network": { perform: async ({ cluster }, { host, network }) => cluster.driver.joinNetwork?.(host, network) },
  "configure-extra-hosts": { perform: configureExtraHosts },
  "update-node-files": {
    does: ({ host }) => `updating the scripts and the agent on ${host}`,
    perform: ({ cluster, signal }, { host }) =>
      installNodeFiles(cluster.driver.host(host), hostKindOf(cluster.identity), signal),
  },
  "update-firewalls": {
    does: () => "updating the machines' firewalls",
    perform: ({ cluster, operation }, { firewalls }) => updateFirewalls(cluster, firewalls, operation),
  },
  suspend: {
    restartsHost: true,
    does: ({ host, on }) => `${on ? "stopping" : "starting"} Kubernetes on ${host}`,
    perform: async ({ cluster, signal }, { host, on }) =>
      void (await execute(cluster.driver.host(host), [program("suspend"), on ? "on" : "off"], { signal })),
  },
  "stop-host": { perform: ({ cluster }, { host }) => cluster.driver.stop(host) },
  "remove-host": {
    does: ({ host }) => `removing ${host}`,
    perform: ({ cluster }, { host }) => cluster.driver.remove(host),
  },
  "restart-services": {
    restartsHost: true,
    does: ({ host }) => `restarting the kubelet of ${host}`,
    perform: restartServices,
  },
  "configure-endpoint": { perform: configureEndpoint },
  "await-api": { does: () => "waiting for the API", perform: awaitApi },
  init: { restartsHost: true, does: ({ host }) => `starting the control plane on ${host}`, perform: init },
  "join-worker": { restartsHost: true, does: ({ host }) => `joining ${host} to the cluster`, perform: joinWorker },
  "join-control-plane": {
    restartsHost: true,
    does: ({ host }) => `joining ${host} to the cluster`,
    perform: joinControlPlane,
  },
  "configure-control-plane": {
    interruptsApi: true,
    does: ({ host }) => `configuring the control plane on ${host}`,
    perform: configureControlPlane,
  },
  "upload-config": { perform: uploadConfig },
  "renew-certificates": {
    restartsHost: true,
    does: ({ host }) => `renewing the certificates of ${host}`,
    perform: renewCertificates,
  },
  "check-health": { does: () => "checking the cluster's health", perform: checkHealth },
  "stage-release": { unlimited: true, perform: stageOnHosts },
  "validate-feature-gates": { perform: validateFeatureGates },
  "back-up-etcd": { does: () => "taking a snapshot of etcd", perform: backUpEtcd },
  "write-record": {
    perform: ({ cluster, signal }, { host, record }) => writeRecord(cluster.driver.host(host), record, signal),
  },
  "upgrade-control-plane": {
    does: ({ host, version }) => `upgrading the control plane on ${host} to ${version}`,
    perform: upgradeControlPlane,
  },
  "upgrade-kubelet": {
    restartsHost: true,
    does: ({ host, version }) => `upgrading the kubelet of ${host} to ${version}`,
    perform: upgradeKubelet,
  },
  "configure-node": { restartsHost: true, does: ({ host }) => `configuring ${host}`, perform: configureNode },
  "label-node": { perform: labelNode },
  cordon: { perform: cordon },
  drain: { does: ({ host }) => `draining ${host}`, perform: (context, { host }) => drain(context.api, host, context) },
  "delete-node": { perform: deleteNode },
  "await-etcd": { does: ({ host }) => `waiting for etcd on ${host}`, perform: awaitEtcd },
  "remove-etcd-member": {
    does: ({ member }) => `removing the etcd member at ${member.address}`,
    perform: removeMember,
  },
  "record-settings": { perform: ({ api, signal }, { settings }) => writeSettings(api, settings, signal) },
  "configure-dns": { perform: configureDns },
  "configure-registries": { perform: configureRegistries },
  "load-image": { unlimited: true, perform: loadOnHosts },
  "run-sidecar": { restartsHost: true, does: ({ host }) => `starting ${host}`, perform: runSidecar },
};

export const actionOf = (step: Step): Action<Step> => ACTIONS[step.kind] as Action<Step>;
