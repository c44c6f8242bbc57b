// The service on each node.
import { Resolver } from "node:dns";
import { existsSync, readFileSync, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type AgentConfig, type AgentSettings, SETTINGS_NAME, SHARED_VOLUMES, VOLUMES } from "./contract.js";
import { applyNetwork, holdAddresses, refuseUnknownServices } from "./host-network.js";
import { balance } from "./load-balancer.js";
import { addressesOf, type Named, type NodeObject } from "./objects.js";
import { routesFor } from "./pod-network.js";
import { type Address, relayTcp, relayUdp } from "./relay.js";
import { followSearchDomains } from "./search-domains.js";
import { provision } from "./volumes.js";
import { Watched, whenever } from "./watch.js";

const DNS_IDLE_MS = 5000;
const PODS_RESOLV_CONF = "/run/localcluster/resolv.conf";
const SETTINGS = `/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3D${SETTINGS_NAME}`;

const config = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")) as AgentConfig;
const { nodeName } = config;
const { signal } = new AbortController();

/** Calls `apply` only with a value that it has not just succeeded with. */
function onChange<T>(apply: (value: T) => void): (value: T) => void {
  let applied: [T] | undefined;
  return (value) => {
    if (isDeepStrictEqual([value], applied)) return;
    apply(value);
    applied = [value];
  };
}

/** Runs `controller` while its setting is on, and restarts it for another value. */
function switchable<T>(
  controller: (setting: T, stopped: AbortSignal) => Promise<void>,
): (setting: T | undefined) => void {
  let running = new AbortController();
  return onChange((setting) => {
    running.abort();
    running = new AbortController();
    if (setting) void controller(setting, running.signal);
  });
}

const resolver = { host: config.resolverAddress, port: 53 };
const nodesResolver = (): Address[] => [{ host: new Resolver().getServers()[0] ?? "127.0.0.1", port: 53 }];
let upstream = nodesResolver();
// A machine whose resolver pods can reach has no such file.
if (existsSync(PODS_RESOLV_CONF)) {
  // With Podman, each network has a resolver of its own, and the node may leave one.
  watchFile("/etc/resolv.conf", () => {
    upstream = nodesResolver();
  });
  followSearchDomains(PODS_RESOLV_CONF, resolver.host).catch(console.error);
  await Promise.all([
    relayUdp(resolver, () => upstream, DNS_IDLE_MS, signal),
    relayTcp(resolver, () => upstream, signal),
  ]).catch(
    // A resolver that listens on every address answers there itself.
    (error: NodeJS.ErrnoException) => (error.code === "EADDRINUSE" ? undefined : Promise.reject(error)),
  );
}

if (config.podNetwork) config.serviceSubnets.forEach(refuseUnknownServices);

const nodes = new Watched<NodeObject>(config, "/api/v1/nodes", signal);
const settingsMaps = new Watched<Named & { data: { settings: string } }>(config, SETTINGS, signal);
const self = (): NodeObject | undefined => nodes.all.find(({ metadata }) => metadata.name === nodeName);
const ownAddress = (): string | undefined => [self() ?? []].flat().flatMap(addressesOf)[0];

const shared = { credentials: config, nodeName, nodes };
const network = onChange(applyNetwork);
const hold = onChange((addresses: readonly string[]) => holdAddresses(ownAddress() ?? "", addresses));
const canShare = readFileSync("/proc/self/mounts", "utf8").includes(` ${SHARED_VOLUMES} `);
const storage = switchable<boolean>((_, stopped) => provision({ ...shared, directory: VOLUMES, canShare }, stopped));
const loadBalancer = switchable<readonly string[]>((pool, stopped) => balance({ ...shared, pool, hold }, stopped));

await whenever([nodes, settingsMaps], signal, () => {
  const settings = JSON.parse(settingsMaps.all[0]?.data.settings ?? "{}") as Partial<AgentSettings>;
  const [address, ranges] = [ownAddress(), self()?.spec.podCIDRs];
  if (!address) return;
  storage(settings.storage);
  loadBalancer(settings.loadBalancerAddresses);
  if (!settings.loadBalancerAddresses) hold([]);
  // The settings decide the pods' MTU, which cannot change once a pod runs.
  if (!config.podNetwork || !ranges || (config.awaitsSettings && !settings.vxlan)) return;
  // Only nodes have a route back to a pod. Other containers on their network do not.
  const exempt = [
    ...config.podSubnets,
    ...nodes.all.flatMap(addressesOf).sort(),
    ...(settings.nonMasqueradeCidrs ?? []),
  ];
  network({ address, ranges, routes: routesFor(nodeName, nodes.all), exempt, vxlan: settings.vxlan });
});
