import { PORTS_GROUP, type ProxyConfig } from "../../../agent/contract.js";
import type { ArchiveEntry } from "../../base/archive.js";
import { PermanentError } from "../../base/errors.js";
import { waitFor } from "../../base/waiting.js";
import { toYaml } from "../../base/yaml.js";
import type { SidecarRequest } from "../../drivers/driver.js";
import { clusterNoProxy, environmentFiles } from "../../node/environment.js";
import { issueClient } from "../../node/kubeadm/certificates.js";
import { agentFiles } from "../../node/node-files.js";
import { program } from "../../node/paths.js";
import { internalAuthority } from "../../spec/identity.js";
import { registryUrl } from "../../spec/images.js";
import { REGISTRY_IN_CLUSTER } from "../../spec/own-addons.js";
import { LOOPBACK, type PublishedPort } from "../../spec/ports.js";
import type { Cluster } from "../cluster.js";
import { mirrorsOf, type RegistryConfig } from "../registries.js";
import type { Sidecar } from "../sidecars.js";
import type { StepOf } from "../step.js";
import type { Context } from "./context.js";

/** `probe` succeeds once it serves. */
type SidecarOptions = Omit<SidecarRequest, "name" | "fingerprint"> & { readonly probe: readonly string[] };

const CONFIGURATION = "/etc/localcluster/sidecar";
const READY_FILE = "/dev/shm/ready";
const DATA = "/var/lib/registry";
const FIRST_PROXY_PORT = 10_000;
const CACHE_SECONDS = 20;

const configuration = (content: string): ArchiveEntry => ({ path: CONFIGURATION, content, mode: 0o600 });

async function proxy(
  { cluster: { identity, driver } }: Context,
  ports: readonly PublishedPort[],
): Promise<SidecarOptions> {
  const nodes = (await driver.hosts()).map(({ name }) => name);
  // A `ClusterNode` of that name may be yet to come.
  const inFull = (node: string): string => {
    const prefixed = `${identity.name}-${node}`;
    return node.startsWith(`${identity.name}-`) && !nodes.includes(prefixed) ? node : prefixed;
  };
  const config: ProxyConfig = {
    server: `https://${internalAuthority(identity)}`,
    ca: identity.ca.cert,
    ...(await issueClient(identity.ca, PORTS_GROUP, PORTS_GROUP)),
    forwards: ports.map(({ port, protocol, service, node }, index) => ({
      ...{ listen: FIRST_PROXY_PORT + index, port, protocol, service },
      node: node && inFull(node),
    })),
    readyFile: READY_FILE,
  };
  return {
    command: ["node", "--max-semi-space-size=2", program("agent/port-proxy.js"), CONFIGURATION],
    files: [...agentFiles(), configuration(JSON.stringify(config))],
    bindings: ports.map((port, index) => ({ ...port, port: FIRST_PROXY_PORT + index })),
    probe: ["test", "-e", READY_FILE],
  };
}

function registryServer(more: object = {}): SidecarOptions {
  const settings = {
    version: "0.1",
    log: { level: "warn", accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: DATA }, delete: { enabled: true } },
    http: { addr: `:${REGISTRY_IN_CLUSTER.port}` },
    // Without this, an image whose manifest has URLs is refused.
    validation: { disabled: true },
  };
  return {
    command: ["docker-registry", "serve", CONFIGURATION],
    files: [configuration(toYaml({ ...settings, ...more }))],
    probe: ["curl", "--silent", "--fail", "--noproxy", "*", `http://127.0.0.1:${REGISTRY_IN_CLUSTER.port}/v2/`],
  };
}

function cache(
  { sources, identity, proxyAndCa }: Cluster,
  registry: string,
  registryConfig: RegistryConfig,
): SidecarOptions {
  // The server cannot follow a mirror that has a path.
  const mirror = mirrorsOf(registry, registryConfig, sources).find((url) => new URL(url).pathname === "/");
  const remoteurl =
    mirror ?? (registryConfig.insecure.includes(registry) ? `http://${registry}` : registryUrl(registry));
  const login = registryConfig.auth[mirror ? new URL(mirror).host : registry];
  const { command, files, probe } = registryServer({ proxy: { remoteurl, ...login } });
  return {
    command: [program("with-environment"), ...command],
    files: [...files, ...environmentFiles(proxyAndCa, clusterNoProxy(identity))],
    data: { path: DATA, cacheOf: registry },
    probe,
  };
}

async function optionsFor(context: Context, sidecar: Sidecar): Promise<SidecarOptions> {
  if (sidecar.kind === "ports") return proxy(context, sidecar.ports);
  if (sidecar.kind === "cache") return cache(context.cluster, sidecar.registry, sidecar.pulls);
  const { host, port } = REGISTRY_IN_CLUSTER;
  const binding = { listenAddress: LOOPBACK, hostPort: sidecar.port, protocol: "tcp", port } as const;
  return { ...registryServer(), bindings: [binding], alias: host, data: { path: DATA } };
}

export async function runSidecar(context: Context, { sidecar }: StepOf<"run-sidecar">): Promise<void> {
  const { cluster, operation, signal } = context;
  const { name, fingerprint } = sidecar;
  const { probe, ...options } = await optionsFor(context, sidecar);
  if (!cluster.driver.sidecars) throw new PermanentError(`The driver "${cluster.identity.driver}" cannot run ${name}.`);
  await cluster.driver.sidecars.run({ ...options, name, fingerprint });
  const timeoutSeconds = sidecar.kind === "cache" ? CACHE_SECONDS : context.timeoutSeconds;
  await waitFor(name, { signal, timeoutSeconds }, async (limited) => {
    const { code } = await cluster.driver.host(name).run(probe, { signal: limited });
    return code === 0 ? undefined : `it does not answer. See \`docker logs ${name}\`.`;
  }).catch((error: unknown) => {
    // A cache does not start while its registry is out of reach, and nodes do without it.
    if (sidecar.kind !== "cache" || signal.aborted) throw error;
    operation.warn(
      `registries.cache: ${sidecar.registry} is pulled with no cache for now. See \`docker logs ${name}\`.`,
    );
  });
}
