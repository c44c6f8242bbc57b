// The load balancer in front of the API servers: HAProxy, in a container of its own.

import type Docker from "dockerode";
import { archiveOf } from "../../base/archive.js";
import { API_PORT, API_SLOT, type Identity } from "../../spec/identity.js";
import { CommandError, execute, type Host, readFile } from "../../transport/host.js";
import type { Backend, EndpointState } from "../driver.js";
import { engineStatus } from "./engine.js";
import { haproxyConfiguration, MAX_CONNECTIONS } from "./haproxy.js";
import { attachment, hasIpv6, networkName } from "./network.js";
import { clusterLabels, LABELS, type Owned, powerOf } from "./owned.js";
import { explainingPorts } from "./port-holders.js";

const CONFIGURATION = "/etc/haproxy/haproxy.cfg";
/** Written once HAProxy has been told to load them. */
const BACKENDS = "/etc/haproxy/backends.json";
const MEMORY = 256 * 2 ** 20;
const OPEN_FILES = 2 * MAX_CONNECTIONS + 200;

/** The container's name and its role label are stored, so they keep this word. */
export const loadBalancerName = ({ name }: Identity): string => `${name}-gateway`;

function loadBalancerContainer(identity: Identity, image: string): Docker.ContainerCreateOptions {
  const [name, port] = [loadBalancerName(identity), `${API_PORT}/tcp`];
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
      PortBindings: { [port]: [{ HostIp: identity.listenAddress, HostPort: `${identity.port}` }] },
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
