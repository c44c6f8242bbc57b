// What runs beside the nodes: the proxy of the published ports, the registry, and the pull-through caches.
import { fingerprint } from "../base/fingerprint.js";
import type { Identity } from "../spec/identity.js";
import type { PublishedPort } from "../spec/ports.js";
import { cacheName } from "../spec/registries.js";
import type { RegistryConfig } from "./registries.js";

/** Its field names go into the fingerprint on the container: never rename one. */
type SidecarSpec =
  | { readonly kind: "ports"; readonly ports: readonly PublishedPort[] }
  | { readonly kind: "registry"; readonly port: number }
  | { readonly kind: "cache"; readonly registry: string; readonly pulls: RegistryConfig; readonly network: unknown };

export type Sidecar = SidecarSpec & { readonly name: string; readonly fingerprint: string };

/** A cache restarts when `network` changes: it stands for the proxy and the authorities. */
export function desiredSidecars(
  { name: cluster, ca }: Identity,
  ports: readonly PublishedPort[],
  registryConfig: RegistryConfig,
  network?: unknown,
): Sidecar[] {
  const { localPort, cache } = registryConfig;
  // The fingerprint is a label that anyone on the engine can read, so it must not let a password be guessed.
  const sidecar = (name: string, spec: SidecarSpec): Sidecar => ({
    ...spec,
    name,
    fingerprint: fingerprint([ca.key, spec]),
  });
  return [
    ...(ports.length > 0 ? [sidecar(`${cluster}-ports`, { kind: "ports", ports })] : []),
    ...(localPort ? [sidecar(`${cluster}-registry`, { kind: "registry", port: localPort })] : []),
    ...cache.map((registry) =>
      sidecar(cacheName(cluster, registry), { kind: "cache", registry, pulls: registryConfig, network }),
    ),
  ];
}
