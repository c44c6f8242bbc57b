import { execute, type Host } from "../transport/host.js";
import { program } from "./paths.js";

export interface HostFacts {
  /** The runtime's, which the kubelet has to match. */
  readonly cgroupDriver: "systemd" | "cgroupfs";
  readonly cpus: number;
  /** In bytes. */
  readonly memory: number;
  /** A resolv.conf whose servers pods can reach. */
  readonly resolvConf: string;
  /** False for a container, which shares a kernel and a disk. */
  readonly isMachine: boolean;
  /** It runs in a user namespace. */
  readonly isRootless: boolean;
}

export async function gatherFacts(host: Host, signal: AbortSignal): Promise<HostFacts> {
  return JSON.parse(await execute(host, [program("facts")], { signal })) as HostFacts;
}
