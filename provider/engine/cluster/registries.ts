// Where nodes pull images from, and with which logins.
import type { ArchiveEntry } from "../base/archive.js";
import type { Sources } from "../base/outbound.js";
import { PATHS } from "../node/paths.js";
import { RUNTIMES } from "../node/runtimes/index.js";
import { basicCredentials, type Endpoint, type PullRoutes } from "../node/runtimes/runtime.js";
import { registryUrl } from "../spec/images.js";
import { REGISTRY_IN_CLUSTER, registryHosts } from "../spec/own-addons.js";
import type { RegistriesSpec } from "../spec/registries.js";
import { cacheName } from "../spec/registries.js";
import type { RuntimeName } from "../spec/runtime.js";

export interface RegistryConfig extends RegistriesSpec {
  /** The `registry` addon's. */
  readonly localPort?: number;
  readonly runtime: RuntimeName;
}

export const mirrorsOf = (registry: string, { mirrors }: RegistryConfig, { images }: Sources): string[] =>
  [mirrors[registry] ?? [], images[registry] ?? []].flat();

export function pullRoutes(cluster: string, registryConfig: RegistryConfig, sources: Sources): PullRoutes {
  const { mirrors, insecure, auth, cache, localPort } = registryConfig;
  const endpoint = (url: string, host = new URL(url).host): Endpoint => ({
    url,
    insecure: insecure.includes(host),
    login: auth[host],
  });
  function itself(host: string): Endpoint[] {
    const secure = endpoint(registryUrl(host), host);
    if (secure.insecure) return [secure, endpoint(`http://${host}`, host)];
    return secure.login ? [secure] : [];
  }
  const registries = new Set([...Object.keys({ ...sources.images, ...mirrors, ...auth }), ...insecure, ...cache]);
  const routes = [...registries].map((host) => [
    host,
    [
      ...(cache.includes(host) ? [{ url: `http://${cacheName(cluster, host)}:${REGISTRY_IN_CLUSTER.port}` }] : []),
      ...mirrorsOf(host, registryConfig, sources).map((url) => endpoint(url)),
      ...itself(host),
    ],
  ]);
  if (!localPort) return Object.fromEntries(routes);
  const { host, hostFromCluster } = registryHosts(localPort);
  const registry = [{ url: `http://${hostFromCluster}` }];
  const local = [host, `127.0.0.1:${localPort}`, hostFromCluster].map((name) => [name, registry]);
  return Object.fromEntries([...routes, ...local]);
}

/**
 * For `place-registries`. The runtime sends a login at once, which serves registries that take a password.
 * Those that trade it for a token get it from the kubelet.
 */
export function stagedPullFiles(cluster: string, registryConfig: RegistryConfig, sources: Sources): ArchiveEntry[] {
  const auths = Object.entries(registryConfig.auth).map(([host, login]) => [
    host === "docker.io" ? "https://index.docker.io/v1/" : host,
    { auth: basicCredentials(login) },
  ]);
  return [
    ...RUNTIMES[registryConfig.runtime]
      .registries(pullRoutes(cluster, registryConfig, sources))
      .map((file) => ({ ...file, path: `${PATHS.stagedRegistries}/${file.path}` })),
    { path: PATHS.stagedCredentials, content: JSON.stringify({ auths: Object.fromEntries(auths) }), mode: 0o600 },
  ];
}
