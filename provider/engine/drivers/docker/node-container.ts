import type Docker from "dockerode";
import { SHARED_VOLUMES } from "../../../agent/contract.js";
import { InputError, messageOf } from "../../base/errors.js";
import { addressAt } from "../../base/subnets.js";
import { program } from "../../node/paths.js";
import { MACHINE_NAME } from "../../spec/drivers.js";
import { type Identity, resolverAddress } from "../../spec/identity.js";
import type { Mount } from "../../spec/mounts.js";
import type { Limits } from "../../spec/node-values.js";
import type { HostOptions } from "../driver.js";
import type { Engine } from "./engine.js";
import { attachment, hasIpv6, networkName } from "./network.js";
import { LABELS } from "./owned.js";

const NANO = 1e9;
const OPEN_FILES = 1_048_576;

const PROPAGATION = { None: "rprivate", HostToContainer: "rslave", Bidirectional: "rshared" } as const;

export const bindMount = ({ hostPath, nodePath, readOnly, propagation }: Mount): Docker.MountSettings => ({
  Type: "bind",
  Source: hostPath,
  Target: nodePath,
  ReadOnly: readOnly,
  BindOptions: { Propagation: PROPAGATION[propagation] },
});

/** The engine puts its machine's IPv4 address in place of "host-gateway". On a desktop engine, that is the desktop's. */
const machineAddress = ({ ipFamily, nodeSubnet }: Identity): string =>
  ipFamily === "ipv6" ? addressAt(nodeSubnet[1] ?? "", 1) : "host-gateway";

/** Docker has a hook for NVIDIA's devices. Podman knows them by their CDI names, and garbles those in `Devices`. */
export function gpuDevices(gpus: readonly string[], isPodman: boolean): Docker.HostConfig {
  if (gpus.length === 0) return {};
  if (isPodman) return { DeviceRequests: [{ Driver: "cdi", DeviceIDs: gpus.map((id) => `nvidia.com/gpu=${id}`) }] };
  const which = gpus.includes("all") ? { Count: -1 } : { DeviceIDs: [...gpus] };
  return { DeviceRequests: [{ ...which, Capabilities: [["gpu"]] }] };
}

/** The container that runs the node whose data is `volume`. The volume's labels say all about the node. */
export function nodeContainer(
  identity: Identity,
  image: string,
  { volume, shared }: { volume: Docker.VolumeInspectInfo; shared?: Docker.VolumeInspectInfo },
  { mounts, gpus = [] }: HostOptions,
  readyImage = "",
): Docker.ContainerCreateOptions {
  const name = volume.Labels[LABELS.host];
  const isPodman = identity.driver === "podman";
  const ipv6 = { "net.ipv6.conf.all.disable_ipv6": "0", "net.ipv6.conf.all.forwarding": "1" };
  const volumes = [
    { Type: "volume", Source: volume.Name, Target: "/var" },
    ...(shared ? [{ Type: "volume", Source: shared.Name, Target: SHARED_VOLUMES }] : []),
  ];
  return {
    name,
    Hostname: name,
    Image: image,
    Entrypoint: [program("entrypoint")],
    Env: [
      "container=docker",
      `LOCALCLUSTER_RESOLVER=${resolverAddress(identity)}`,
      ...(gpus.length > 0 ? ["NVIDIA_DRIVER_CAPABILITIES=all"] : []),
    ],
    Labels: {
      ...volume.Labels,
      [LABELS.mounts]: JSON.stringify(mounts),
      [LABELS.gpus]: gpus.join(),
      [LABELS.image]: readyImage,
    },
    // systemd writes its own failures to the console, which is the container's log only with a terminal.
    Tty: true,
    StopSignal: "SIGRTMIN+3",
    NetworkingConfig: attachment(identity, Number(volume.Labels[LABELS.slot])),
    HostConfig: {
      Privileged: true,
      Init: false,
      CgroupnsMode: "private",
      NetworkMode: networkName(identity),
      RestartPolicy: { Name: "unless-stopped" },
      // Podman mounts a volume with no devices and no setuid, which images' layers need, and limits processes.
      ...(isPodman && {
        Binds: volumes.map(({ Source, Target }) => `${Source}:${Target}:suid,exec,dev`),
        PidsLimit: -1,
      }),
      Mounts: [...(isPodman ? [] : volumes), ...mounts.map(bindMount)],
      ...gpuDevices(gpus, isPodman),
      ExtraHosts: [`${MACHINE_NAME}:${machineAddress(identity)}`],
      Tmpfs: { "/run": "exec", "/tmp": "exec" },
      // Some engines allow a billion, and programs that close every descriptor then hang.
      // A rootless one cannot go over its user's limit.
      Ulimits: identity.engine?.isRootless ? [] : [{ Name: "nofile", Soft: OPEN_FILES, Hard: OPEN_FILES }],
      Sysctls: { "net.ipv4.ip_forward": "1", ...(hasIpv6(identity) && ipv6) },
    } as Docker.HostConfig,
  };
}

/** An engine cannot take a limit off a container, so "none" is written as all that the machine has. */
export function resourcesFor(
  engine: Engine,
  host: string,
  { cpus = engine.cpus, memory = engine.memory }: Limits,
): Docker.HostConfig {
  const advice = "Lower it, or give the engine more.";
  if (cpus > engine.cpus)
    throw new InputError([`cpus: ${host} asks for ${cpus}, and the engine has ${engine.cpus}. ${advice}`]);
  if (memory > engine.memory) {
    const [asked, there] = [memory, engine.memory].map((bytes) => Math.floor(bytes / 2 ** 20));
    throw new InputError([`memory: ${host} asks for ${asked}Mi, and the engine has ${there}Mi. ${advice}`]);
  }
  return { NanoCpus: Math.round(cpus * NANO), Memory: memory, MemorySwap: memory };
}

export function limitsOf({ NanoCpus, Memory }: Docker.HostConfig): Limits {
  return { cpus: NanoCpus ? NanoCpus / NANO : undefined, memory: Memory || undefined };
}

export function explainingHostOptions<T>(call: Promise<T>): Promise<T> {
  return call.catch((error: unknown) => {
    if (/device driver|CDI device|nvidia-container/i.test(`${error}`)) {
      const advice = "Install NVIDIA's driver and container toolkit on the engine's machine, or remove gpus.";
      throw new InputError([`gpus: ${messageOf(error)}\n${advice}`], { cause: error });
    }
    if (!/mount config|mounts denied|not a shared|statfs |mount source path/i.test(`${error}`)) throw error;
    const advice = "The path must exist on the engine's machine, or be among the folders that a desktop engine shares.";
    throw new InputError([`mounts: ${messageOf(error)}\n${advice}`], { cause: error });
  });
}
