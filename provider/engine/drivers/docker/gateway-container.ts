import type Docker from "dockerode";
import { archiveOf } from "../../base/archive.js";
import { API_PORT, GATEWAY_SLOT, gatewayName, type Identity } from "../../spec/identity.js";
import { execute, type Host, readFile } from "../../transport/host.js";
import type { Backend, GatewayState } from "../driver.js";
import { haproxyConfiguration, MAX_CONNECTIONS } from "./haproxy.js";
import { attachment, hasIpv6, networkName } from "./network.js";
import { clusterLabels, LABELS, type Owned, powerOf } from "./owned.js";
import { explainingPorts } from "./port-holders.js";

const CONFIGURATION = "/etc/haproxy/haproxy.cfg";
/** Written once HAProxy has been told to load them. */
const BACKENDS = "/etc/haproxy/backends.json";
const MEMORY = 256 * 2 ** 20;
const OPEN_FILES = 2 * MAX_CONNECTIONS + 200;

function gatewayContainer(identity: Identity, image: string): Docker.ContainerCreateOptions {
  const [name, port] = [gatewayName(identity), `${API_PORT}/tcp`];
  return {
    name,
    Hostname: name,
    Image: image,
    Entrypoint: ["haproxy", "-W", "-db", "-f", CONFIGURATION],
    User: "haproxy",
    Labels: { ...clusterLabels(identity), [LABELS.host]: name, [LABELS.role]: "gateway" },
    ExposedPorts: { [port]: {} },
    NetworkingConfig: attachment(identity, GATEWAY_SLOT),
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

export async function observeGateway(owned: Owned, host: Host, signal: AbortSignal): Promise<GatewayState> {
  const power = powerOf(await owned.container(host.name));
  if (power !== "running") return { power };
  const backends = await readFile(host, BACKENDS, signal)
    .then((content) => JSON.parse(content) as Backend[])
    .catch(() => []);
  return { power, backends };
}

/** Reloads a gateway that runs, which keeps its connections. One that does not holds nothing, and is made anew. */
export async function configureGateway(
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
  const container = alive ?? (await owned.createContainer(gatewayContainer(identity, image)));
  const put = (path: string, content: string): Promise<unknown> =>
    container.putArchive(archiveOf([{ path, content }]), { path: "/" });

  if (powerOf(found) === "paused") await container.unpause();
  await put(CONFIGURATION, haproxyConfiguration(backends, hasIpv6(identity)));
  // The engine takes a signal of its own sending for a stop by hand, and would not restart the container.
  if (alive) await execute(host, ["kill", "-USR2", "1"], { signal });
  else await explainingPorts("apiServer.port", container.start());
  await put(BACKENDS, JSON.stringify(backends));
}
