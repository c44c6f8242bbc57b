// The load balancer in front of the API servers: HAProxy, in a container of its own.
import { isIP } from "node:net";
import type Docker from "dockerode";
import { archiveOf } from "../../base/archive.js";
import { hostAndPort } from "../../base/subnets.js";
import { API_PORT, API_SLOT, type Identity } from "../../spec/identity.js";
import { CommandError, execute, type Host, readFile } from "../../transport/host.js";
import type { Backend, EndpointState } from "../driver.js";
import { engineStatus } from "./engine.js";
import { attachment, hasIpv6, networkName } from "./network.js";
import { clusterLabels, LABELS, type Owned, powerOf } from "./owned.js";
import { explainingPorts } from "./port-holders.js";

const CONFIGURATION = "/etc/haproxy/haproxy.cfg";
/** Written once HAProxy has been told to load them. */
const BACKENDS = "/etc/haproxy/backends.json";
const MEMORY = 256 * 2 ** 20;
/** Without a limit, HAProxy sizes itself by the limit on open files, and can take all the memory. */
const MAX_CONNECTIONS = 2000;
const OPEN_FILES = 2 * MAX_CONNECTIONS + 200;

const HEALTH_CHECK = "check check-ssl verify none inter 1s fastinter 200ms downinter 500ms fall 3 rise 1";

const block = (title: string, lines: string[]): string => `${[title, ...lines].join("\n  ")}\n`;

/** TLS passes through, so the load balancer holds no key. */
export function haproxyConfiguration(backends: readonly Backend[], ipv6: boolean): string {
  // A lone API server is better reached unready than not at all.
  const checks = ["option httpchk GET /readyz", "timeout check 5s", `default-server ${HEALTH_CHECK}`];
  return [
    block("global", [`maxconn ${MAX_CONNECTIONS}`, "nbthread 1"]),
    block("defaults", [
      "mode tcp",
      "timeout connect 2s",
      // Watches and `kubectl exec` can be silent for hours. Keepalives find the dead ones.
      "timeout client 24h",
      "timeout server 24h",
      "timeout client-fin 10s",
      "timeout server-fin 10s",
      "option tcpka",
      "retries 3",
      "option redispatch 1",
    ]),
    block("listen api", [
      ipv6 ? `bind :::${API_PORT} v4v6` : `bind :${API_PORT}`,
      "balance leastconn",
      ...(backends.length > 1 ? [...checks, "default-server on-marked-down shutdown-sessions"] : []),
      ...backends.map(({ name, address }) => `server ${name} ${hostAndPort(address, API_PORT)}`),
    ]),
  ].join("\n");
}

/** The container's name and its role label are stored, so they keep this word. */
export const loadBalancerName = ({ name }: Identity): string => `${name}-gateway`;

function loadBalancerContainer(identity: Identity, image: string): Docker.ContainerCreateOptions {
  const [name, port] = [loadBalancerName(identity), `${API_PORT}/tcp`];
  const { listenAddress, gateway = "" } = identity;
  const addresses = listenAddress === "127.0.0.1" && isIP(gateway) ? [listenAddress, gateway] : [listenAddress];
  return {
    name,
    Hostname: name,
    Image: image,
    Entrypoint: ["haproxy", "-W", "-db", "-f", CONFIGURATION],
    User: "haproxy",
    Labels: { ...clusterLabels(identity), [LABELS.host]: name, [LABELS.role]: "gateway" },
    ExposedPorts: { [port]: {} },
    NetworkingConfig: attachment(identity, API_SLOT),
    HostConfig: {
      Init: false,
      NetworkMode: networkName(identity),
      PortBindings: { [port]: addresses.map((HostIp) => ({ HostIp, HostPort: `${identity.port}` })) },
      RestartPolicy: { Name: "unless-stopped" },
      CapDrop: ["ALL"],
      Memory: MEMORY,
      Ulimits: [{ Name: "nofile", Soft: OPEN_FILES, Hard: OPEN_FILES }],
    },
  };
}

export async function observeLoadBalancer(owned: Owned, host: Host, signal: AbortSignal): Promise<EndpointState> {
  const power = powerOf(await owned.container(host.name));
  if (power !== "running") return { power };
  const backends = await readFile(host, BACKENDS, signal)
    .then((content) => JSON.parse(content) as Backend[])
    .catch((error: unknown) => {
      // A run was cut short before it wrote the file, or the container has just ended.
      const isGone = engineStatus(error) !== undefined;
      if (!(error instanceof CommandError || error instanceof SyntaxError || isGone)) throw error;
      return [];
    });
  return { power, backends };
}

/** Reloads a load balancer that runs, which keeps its connections. One that does not run is made anew. */
export async function configureLoadBalancer(
  owned: Owned,
  host: Host,
  identity: Identity,
  backends: readonly Backend[],
  image: string,
  signal: AbortSignal,
): Promise<void> {
  const { name } = host;
  const found = await owned.container(name);
  const alive = found && powerOf(found) !== "stopped" ? owned.engine.api.getContainer(found.Id) : undefined;
  if (!alive) await owned.removeContainers({ [LABELS.host]: name });
  const container = alive ?? (await owned.createContainer(loadBalancerContainer(identity, image)));
  const put = (path: string, content: string): Promise<unknown> =>
    container.putArchive(archiveOf([{ path, content }]), { path: "/" });

  if (powerOf(found) === "paused") await container.unpause();
  await put(CONFIGURATION, haproxyConfiguration(backends, hasIpv6(identity)));
  // The engine takes a signal of its own sending for a stop by hand, and would not restart the container.
  if (alive) await execute(host, ["kill", "-USR2", "1"], { signal });
  else await explainingPorts("apiServer.port", container.start());
  await put(BACKENDS, JSON.stringify(backends));
}
