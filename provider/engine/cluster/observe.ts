// Reads the real hosts and the real cluster. It changes nothing.
import { messageOf } from "../errors.js";
import type { GatewayState, HostState, SidecarState } from "../hosts/driver.js";
import { type LoadedImages, loadedImages } from "../images/load.js";
import { Etcd, type Member } from "../kubeadm/etcd.js";
import type { KubernetesClient } from "../kubernetes/client.js";
import { type DnsState, readDns } from "../kubernetes/coredns.js";
import { CLUSTER_LABEL, type KubeNode } from "../kubernetes/nodes.js";
import { type LocalClaim, localClaims } from "../kubernetes/volumes.js";
import { type NodeRecord, readRecord } from "../preparation/record.js";
import { withDeadline } from "../waiting.js";
import type { Cluster } from "./cluster.js";
import { readSettings } from "./settings.js";
import type { ClusterSettings, Wanted } from "./wanted.js";

const API_SECONDS = 15;
const HOSTS_SECONDS = 120;

export interface ObservedHost extends HostState {
  /** Known while it runs. */
  readonly record?: NodeRecord;
  /** Its etcd member answers, which takes a quorum. */
  readonly servesEtcd?: boolean;
  /** Known when images are wanted on it. */
  readonly images?: LoadedImages;
}

export interface ObservedApi {
  /** Those that our hosts registered. */
  readonly nodes: readonly KubeNode[];
  readonly settings?: ClusterSettings;
  readonly dns?: DnsState;
  readonly claims: readonly LocalClaim[];
}

export interface Observed {
  readonly hosts: readonly ObservedHost[];
  readonly gateway: GatewayState;
  readonly sidecars: readonly SidecarState[];
  /** Known while etcd has a quorum. */
  readonly members?: readonly Member[];
  /** Absent when the API does not answer. */
  readonly api?: ObservedApi;
}

export const etcdOn = ({ driver }: Cluster, host: HostState): Etcd =>
  new Etcd(driver.host(host.name), host.addresses[0]);

export const listNodes = ({ identity }: Cluster, api: KubernetesClient, signal: AbortSignal): Promise<KubeNode[]> =>
  api.list(`/api/v1/nodes?labelSelector=${encodeURIComponent(`${CLUSTER_LABEL}=${identity.clusterId}`)}`, signal);

async function observeApi(cluster: Cluster, api: KubernetesClient, signal: AbortSignal): Promise<ObservedApi> {
  const [nodes, settings, dns, claims] = await Promise.all([
    listNodes(cluster, api, signal),
    readSettings(api, signal),
    readDns(api, signal),
    localClaims(api, signal),
  ]);
  return { nodes, settings, dns, claims };
}

async function observeHosts(cluster: Cluster, wanted: Wanted, signal: AbortSignal): Promise<ObservedHost[]> {
  const { driver } = cluster;
  const looks = (await driver.hosts()).map(async (host): Promise<ObservedHost> => {
    const sharesEtcd = host.role === "control-plane" && wanted.scope !== "worker";
    // Other resources' workers come and go while we look.
    if (host.power !== "running" || (host.owner !== wanted.owner && !sharesEtcd)) return host;
    const record = await readRecord(driver.host(host.name), signal).catch((error: unknown) => {
      throw new Error(`Could not read the state of ${host.name}: ${messageOf(error)}`);
    });
    const servesEtcd = sharesEtcd && record.version !== undefined && (await etcdOn(cluster, host).isHealthy(signal));
    const hasImages = host.owner === wanted.owner && wanted.images.length > 0;
    // A runtime that does not answer is mended first.
    const images = hasImages ? await loadedImages(driver.host(host.name), signal).catch(() => undefined) : undefined;
    return { ...host, record, servesEtcd, images };
  });
  return Promise.all(looks);
}

export async function observe(
  cluster: Cluster,
  wanted: Wanted,
  client: KubernetesClient,
  outer: AbortSignal,
): Promise<Observed> {
  return withDeadline(outer, HOSTS_SECONDS, `The hosts did not answer in ${HOSTS_SECONDS} s.`, async (signal) => {
    const [gateway, sidecars] = await Promise.all([cluster.driver.gateway(signal), cluster.driver.sidecars()]);
    // Nodes are read before hosts. A Node with no host is then stale, and not one that has just joined.
    const look = (limited: AbortSignal): Promise<ObservedApi> => observeApi(cluster, client, limited);
    const reachable = gateway.power === "running";
    const api = reachable ? await withDeadline(signal, API_SECONDS, "", look).catch(() => undefined) : undefined;
    const hosts = await observeHosts(cluster, wanted, signal);
    const witness = hosts.find((host) => host.servesEtcd);
    return { hosts, gateway, sidecars, api, members: witness && (await etcdOn(cluster, witness).members(signal)) };
  });
}
