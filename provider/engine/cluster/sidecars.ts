// What runs beside the nodes: the proxy of the published ports, the registry, and the pull-through caches.
import { fingerprint } from "../base/fingerprint.js";
import type { Identity } from "../spec/identity.js";
import type { PublishedPort } from "../spec/ports.js";
import { cacheName, type RegistryConfig } from "./registries.js";

type Duty =
  | { readonly kind: "ports"; readonly ports: readonly PublishedPort[] }
  | { readonly kind: "registry"; readonly port: number }
  | { readonly kind: "cache"; readonly registry: string; readonly registryConfig: RegistryConfig; readonly network: unknown };

export type Sidecar = Duty & { readonly name: string; readonly fingerprint: string };

/** A cache starts anew when `network` changes: it stands for the proxy and the authorities. */
export function desiredSidecars(
  { name: cluster, ca }: Identity,
  ports: readonly PublishedPort[],
  registryConfig: RegistryConfig,
  network?: unknown,
): Sidecar[] {
  // The fingerprint is a label that anyone on the engine can read, so it must not let a password be guessed.
  const sidecar = (name: string, duty: Duty): Sidecar => ({ ...duty, name, fingerprint: fingerprint([ca.key, duty]) });
  return [
    ...(ports.length > 0 ? [sidecar(`${cluster}-ports`, { kind: "ports", ports })] : []),
    ...(registryConfig.localPort ? [sidecar(`${cluster}-registry`, { kind: "registry", port: registryConfig.localPort })] : []),
    ...registryConfig.cache.map((registry) =>
      sidecar(cacheName(cluster, registry), { kind: "cache", registry, registryConfig, network }),
    ),
  ];
}
