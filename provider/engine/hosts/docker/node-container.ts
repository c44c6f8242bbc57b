import type Docker from "dockerode";
import { type Identity, resolverAddress } from "../../identity.js";
import { program } from "../../preparation/paths.js";
import { InputError } from "../../spec/validate.js";
import type { Limits } from "../driver.js";
import type { Engine } from "./engine.js";
import { attachment, hasIpv6, networkName } from "./network.js";
import { LABELS } from "./owned.js";

const NANO = 1e9;
const OPEN_FILES = 1_048_576;

/** The container that runs the node whose data is `volume`. The volume's labels say all about the node. */
export function nodeContainer(
  identity: Identity,
  image: string,
  volume: Docker.VolumeInspectInfo,
): Docker.ContainerCreateOptions {
  const name = volume.Labels[LABELS.host];
  const ipv6 = { "net.ipv6.conf.all.disable_ipv6": "0", "net.ipv6.conf.all.forwarding": "1" };
  return {
    name,
    Hostname: name,
    Image: image,
    Entrypoint: [program("entrypoint")],
    Env: ["container=docker", `LOCALCLUSTER_RESOLVER=${resolverAddress(identity)}`],
    Labels: volume.Labels,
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
      Mounts: [{ Type: "volume", Source: volume.Name, Target: "/var" }],
      Tmpfs: { "/run": "exec", "/tmp": "exec" },
      // Some engines allow a billion, and programs that close every descriptor then hang.
      Ulimits: [{ Name: "nofile", Soft: OPEN_FILES, Hard: OPEN_FILES }],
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
