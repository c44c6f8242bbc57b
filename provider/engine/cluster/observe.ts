// Reads the real hosts and the real cluster. It changes nothing.
import pRetry from "p-retry";
import { codeOf, messageOf } from "../base/errors.js";
import { withDeadline } from "../base/waiting.js";
import type { EndpointState, HostState, SidecarState } from "../drivers/driver.js";
import { ApiError, type KubernetesClient } from "../kubernetes/client.js";
import { type DnsState, readDns } from "../kubernetes/coredns.js";
import { CLUSTER_LABEL, type KubeNode } from "../kubernetes/nodes.js";
import { type VolumeData, volumeData } from "../kubernetes/volumes.js";
import { type LoadedImages, loadedImages } from "../node/images/load.js";
import type { Components } from "../node/kubeadm/components.js";
import { Etcd, type Member } from "../node/kubeadm/etcd.js";
import { type Expiry, expiringOn } from "../node/kubeadm/expiry.js";
import { PATHS } from "../node/paths.js";
import { type NodeRecord, readRecord, UNFINISHED } from "../node/record.js";
import { batching } from "../transport/batch.js";
import { CommandError, readFile } from "../transport/host.js";
import type { Cluster } from "./cluster.js";
import type { ClusterSettings, DesiredState } from "./desired-state.js";
import { readSettings } from "./settings.js";
import { readUploadedConfig, type UploadedConfig } from "./uploaded-config.js";

const API_SECONDS = 15;
const READY_SECONDS = 10;
const HOSTS_SECONDS = 120;

export interface ObservedHost extends HostState {
  /** Known while it runs. */
  readonly record?: NodeRecord;
  /** Its etcd member answers, which takes a quorum. */
  readonly servesEtcd?: boolean;
  /** All of etcd's, as its own member lists them. */
  readonly members?: readonly Member[];
  readonly expiring?: readonly Expiry[];
  /** Known when the program loads images on it. */
  readonly images?: LoadedImages;
}

export interface ObservedApi {
  /** Those that our hosts registered. */
  readonly nodes: readonly KubeNode[];
  readonly settings?: ClusterSettings;
  readonly dns?: DnsState;
  readonly published: Partial<UploadedConfig>;
  readonly claims: readonly VolumeData[];
}

export interface Observed {
  readonly hosts: readonly ObservedHost[];
  /** Absent when the API's address is that of the one control plane. */
  readonly endpoint?: EndpointState;
  readonly sidecars: readonly SidecarState[];
  /** Read only for a control plane that is a resource of its own. */
  readonly components?: Components;
  /** Known while etcd has a quorum. */
  readonly members?: readonly Member[];
  /** Absent when the API cannot be reached, or is not ready. */
  readonly api?: ObservedApi;
  /** Why an API that is up could not be read. */
  readonly apiFailure?: Error;
}

/** Its control plane is in the middle of a change, or has yet to load its new certificates. */
export const hasUnfinishedRollout = ({ record }: ObservedHost): boolean =>
  record?.controlPlane === UNFINISHED || Boolean(record?.restart);

export const isEndpointDown = ({ endpoint }: Pick<Observed, "endpoint">): boolean =>
  endpoint !== undefined && endpoint.power !== "running";

export const etcdOn = ({ driver }: Cluster, host: HostState): Etcd =>
  new Etcd(driver.host(host.name), host.addresses[0]);

export const listNodes = ({ identity }: Cluster, api: KubernetesClient, signal: AbortSignal): Promise<KubeNode[]> =>
  api.list(`/api/v1/nodes?labelSelector=${encodeURIComponent(`${CLUSTER_LABEL}=${identity.clusterId}`)}`, signal);

async function observeApi(cluster: Cluster, api: KubernetesClient, signal: AbortSignal): Promise<ObservedApi> {
  const [nodes, settings, dns, claims, published] = await Promise.all([
    listNodes(cluster, api, signal),
    readSettings(api, signal),
    readDns(api, signal),
    volumeData(api, signal),
    readUploadedConfig(api, signal),
  ]);
  return { nodes, settings, dns, claims, published };
}

/** An answer such as 403 or 429 comes from a server that runs, and that a restart would not fix. */
const isDown = (api: KubernetesClient, signal: AbortSignal): Promise<boolean> =>
  withDeadline(signal, READY_SECONDS, "", (limited) => api.send("GET", "/readyz", { signal: limited })).then(
    () => false,
    (error: unknown) => !(error instanceof ApiError) || error.status >= 500,
  );

/** Nothing when the API is down, and an error when it is up and cannot be read. */
async function readApi(
  cluster: Cluster,
  api: KubernetesClient,
  signal: AbortSignal,
): Promise<ObservedApi | Error | undefined> {
  const read = (): Promise<ObservedApi> =>
    withDeadline(signal, API_SECONDS, `no answer in ${API_SECONDS} s`, (limited) => observeApi(cluster, api, limited));
  const failure = (error: unknown): Error =>
    new Error(`The API is up, so no control plane is restarted, but reading from it failed: ${messageOf(error)}`, {
      cause: error,
    });
  // One that has just come up answers 429 until its caches are filled.
  const policy = { retries: 3, minTimeout: 200, maxRetryTime: API_SECONDS * 1000, signal };
  return read().catch(async () => ((await isDown(api, signal)) ? undefined : pRetry(read, policy).catch(failure)));
}

/** A node whose runtime is down, or whose certificate cannot be parsed, is repaired by other steps first. */
function unknownIfBroken(error: unknown): undefined {
  if (!(error instanceof CommandError || codeOf(error)?.startsWith("ERR_OSSL"))) throw error;
}

async function observeHost(
  cluster: Cluster,
  desired: DesiredState,
  state: HostState,
  signal: AbortSignal,
): Promise<ObservedHost> {
  const host = batching(cluster.driver.host(state.name), signal);
  const hasImages = state.owner === desired.owner && desired.images.length > 0;
  const isControlPlane = state.role === "control-plane";
  const etcd = isControlPlane && !cluster.identity.externalEtcd ? new Etcd(host, state.addresses[0]) : undefined;
  const listing = etcd?.members(signal);
  const [record, expiring, images, isHealthy] = await Promise.all([
    readRecord(host, signal),
    expiringOn(host, signal).catch(unknownIfBroken),
    hasImages ? loadedImages(host, signal).catch(unknownIfBroken) : undefined,
    etcd?.isHealthy(signal) ?? true,
    // Only a member that serves has to have an answer.
    Promise.allSettled([listing]),
  ]);
  const servesEtcd = isControlPlane && record.version !== undefined && !record.suspended && isHealthy;
  return { ...state, record, expiring, images, servesEtcd, members: servesEtcd ? await listing : undefined };
}

async function observeHosts(cluster: Cluster, desired: DesiredState, signal: AbortSignal): Promise<ObservedHost[]> {
  const observations = (await cluster.driver.hosts()).map(async (host) => {
    const isNeeded = host.owner === desired.owner || (host.role === "control-plane" && desired.scope !== "worker");
    if (host.power !== "running" || (!isNeeded && desired.scope !== "cluster")) return host;
    return observeHost(cluster, desired, host, signal).catch((error: unknown) => {
      // Other resources' workers come and go while we look.
      if (!isNeeded) return host;
      throw new Error(`Could not read the state of ${host.name}: ${messageOf(error)}`, { cause: error });
    });
  });
  return Promise.all(observations);
}

/** With an etcd that is not ours, each control plane stands in for a member, so that the last is kept. */
function membersOf(cluster: Cluster, hosts: readonly ObservedHost[]): readonly Member[] | undefined {
  const serving = hosts.filter((host) => host.servesEtcd);
  if (!cluster.identity.externalEtcd) return serving[0]?.members;
  const joined = serving.filter(({ record }) => record?.version !== UNFINISHED);
  return joined.map(({ name, addresses }) => ({ id: name, address: addresses[0], learner: false }));
}

/** What the control plane was last given, for those who have not been told by the program. */
export async function readComponents({ driver }: Cluster, host: string, signal: AbortSignal): Promise<Components> {
  return JSON.parse(await readFile(driver.host(host), PATHS.components, signal)) as Components;
}

export async function observe(
  cluster: Cluster,
  desired: DesiredState,
  client: KubernetesClient,
  outer: AbortSignal,
): Promise<Observed> {
  return withDeadline(outer, HOSTS_SECONDS, `The hosts did not answer in ${HOSTS_SECONDS} s.`, async (signal) => {
    const { driver } = cluster;
    const [endpoint, sidecars = []] = await Promise.all([driver.endpoint?.observe(signal), driver.sidecars?.list()]);
    // Nodes are read before hosts. A Node with no host is then stale, and not one that has just joined.
    const reachable = !isEndpointDown({ endpoint }) && !desired.hostsOnly;
    const reading = reachable ? await readApi(cluster, client, signal) : undefined;
    const hosts = await observeHosts(cluster, desired, signal);
    // A change that was cut short may be the cause, and is finished first.
    if (reading instanceof Error && !hosts.some(hasUnfinishedRollout)) throw reading;
    const [api, apiFailure] = reading instanceof Error ? [undefined, reading] : [reading];
    const source = hosts.find(({ role, record }) => role === "control-plane" && record?.controlPlane);
    const components =
      source && desired.scope === "control-plane" ? await readComponents(cluster, source.name, signal) : undefined;
    return { hosts, endpoint, sidecars, api, apiFailure, components, members: membersOf(cluster, hosts) };
  });
}
