import type Docker from "dockerode";
import { archiveOf } from "../../base/archive.js";
import { PermanentError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import type { Identity } from "../../spec/identity.js";
import type { SidecarRequest, SidecarState } from "../driver.js";
import { networkName } from "./network.js";
import { clusterLabels, LABELS, type Labels, type Owned, powerOf } from "./owned.js";
import { explainingPorts } from "./port-holders.js";

const SIDECAR = { [LABELS.role]: "sidecar" };

export async function observeSidecars(owned: Owned): Promise<SidecarState[]> {
  const [containers, volumes] = await Promise.all([owned.containers(SIDECAR), owned.volumes(SIDECAR)]);
  const names = new Set([...containers, ...volumes].map(({ Labels }) => Labels[LABELS.host] ?? ""));
  return [...names].sort().map((name) => {
    const container = containers.find(({ Labels }) => Labels[LABELS.host] === name);
    return { name, power: powerOf(container), fingerprint: container?.Labels[LABELS.fingerprint] };
  });
}

/** A cache carries no cluster's label, so no cluster takes it along when it goes. */
async function volumeFor({ engine, clusterId }: Owned, own: Labels, cacheOf: string | undefined): Promise<string> {
  const Name = cacheOf ? `localcluster-cache-${fingerprint(cacheOf)}` : `${own[LABELS.host]}-${clusterId}`;
  await engine.api.createVolume({ Name, Labels: cacheOf ? { [LABELS.cacheOf]: cacheOf } : own });
  if (cacheOf && (await engine.api.getVolume(Name).inspect()).Labels?.[LABELS.cacheOf] !== cacheOf) {
    throw new PermanentError(`registries.cache: the volume ${Name} exists, and is not a cache of ours. Remove it.`);
  }
  return Name;
}

export async function runSidecar(
  owned: Owned,
  identity: Identity,
  image: string,
  request: SidecarRequest,
): Promise<void> {
  const { name, command, files, bindings = [], alias, data } = request;
  const own = { ...clusterLabels(identity), ...SIDECAR, [LABELS.host]: name };
  const published = bindings.map(
    ({ listenAddress, hostPort, port, protocol }) =>
      [`${port}/${protocol}`, [{ HostIp: listenAddress, HostPort: `${hostPort}` }]] as const,
  );
  const Mounts: Docker.MountConfig = data
    ? [{ Type: "volume", Source: await volumeFor(owned, own, data.cacheOf), Target: data.path }]
    : [];
  await owned.removeContainers({ [LABELS.host]: name });
  const container = await owned.createContainer({
    name,
    Hostname: name,
    Image: image,
    Entrypoint: [...command],
    Labels: { ...own, [LABELS.fingerprint]: request.fingerprint },
    ExposedPorts: Object.fromEntries(published.map(([port]) => [port, {}])),
    NetworkingConfig: { EndpointsConfig: { [networkName(identity)]: { Aliases: alias ? [alias] : [] } } },
    HostConfig: {
      NetworkMode: networkName(identity),
      PortBindings: Object.fromEntries(published),
      RestartPolicy: { Name: "unless-stopped" },
      CapDrop: ["ALL"],
      Mounts,
    },
  });
  await container.putArchive(archiveOf(files), { path: "/" });
  await explainingPorts(name, container.start());
}
