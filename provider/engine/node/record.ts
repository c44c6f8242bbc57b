import { execute, type Host } from "../transport/host.js";
import { program } from "./paths.js";

/** What has been done to a node, kept on the node under these keys. Each is written after its work is on disk. */
export interface NodeRecord {
  /** The Kubernetes version. It is absent until kubeadm starts, and `UNFINISHED` until it has ended well. */
  readonly version?: string;
  /** The version of its scripts and agent. Release 0.1 gave them none. */
  readonly files?: string;
  /** Hashes of the applied settings. */
  readonly settings?: string;
  readonly controlPlane?: string;
  readonly registries?: string;
  readonly extraHosts?: string;
  /** The hash of its `HostConfig`. A container with the node image's own configuration has none. */
  readonly equipment?: string;
  /** The hash of the runtime and its cgroup driver, a change of which restarts the pods. */
  readonly runtime?: string;
  /** Present while `kubernetes: false` keeps Kubernetes from running. */
  readonly suspended?: string;
  /** The version that its control plane is to run, once an upgrade has reached it. */
  readonly plane?: string;
  /** The versions whose programs and images it has been given for an upgrade, with commas between. */
  readonly staged?: string;
  /** The etcd image that an upgrade has left alone. */
  readonly heldEtcd?: string;
  /** Not empty from when its certificates are renewed until its control plane has restarted. */
  readonly restart?: string;
  /** The address of the engine's machine, recorded at each boot. */
  readonly machine?: string;
  /** How many voting members etcd had when it last answered, if not one. */
  readonly members?: string;
}

export const UNFINISHED = "unfinished";

export async function readRecord(host: Host, signal: AbortSignal): Promise<NodeRecord> {
  const lines = (await execute(host, [program("record")], { signal })).split("\n").filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.split("=")));
}

/** Entries are written in the order given. */
export function recordCommand(record: NodeRecord): string[] {
  const entries = Object.entries(record).filter(([, value]) => value !== undefined);
  return [program("record"), ...entries.flat()];
}

export async function writeRecord(host: Host, record: NodeRecord, signal: AbortSignal): Promise<void> {
  await execute(host, recordCommand(record), { signal });
}

/** Runs a change so that, if it is cut short, the record matches neither the old settings nor the new. */
export async function recording(
  host: Host,
  [key, value]: [keyof NodeRecord, string],
  signal: AbortSignal,
  change: () => Promise<void>,
): Promise<void> {
  await writeRecord(host, { [key]: UNFINISHED }, signal);
  await change();
  await writeRecord(host, { [key]: value }, signal);
}
