// Each cluster has a folder, and in it each VM has one. A VM exists once its record does.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { writeAtomically } from "../../base/atomic-file.js";
import { codeOf, PermanentError } from "../../base/errors.js";
import { FIRST_BALANCER_SLOT, FIRST_NODE_SLOT } from "../../spec/identity.js";
import type { Role } from "../../spec/node.js";
import type { HostRequest } from "../driver.js";

export interface VmCluster {
  readonly clusterId: string;
  readonly name: string;
  /** IPv4 first. */
  readonly nodeSubnet: string[];
  readonly listenAddress: string;
  readonly port: number;
}

export interface VmRecord extends HostRequest {
  readonly cluster: VmCluster;
  readonly slot: number;
  /** Chosen anew at each boot. */
  readonly sshPort?: number;
}

export const FILES = {
  record: "record.json",
  disk: "disk.qcow2",
  seed: "seed",
  keys: "keys.json",
  console: "console.log",
  link: "link.sock",
  monitor: "monitor.sock",
  log: "qemu.log",
  pid: "qemu.pid",
} as const;

const FOLDER_NAME = /^[a-z0-9][a-z0-9-]*$/;

/** Not in the cache: deleting this loses the nodes' disks. */
export function vmDirectory(env: NodeJS.ProcessEnv): string {
  const usual = process.platform === "darwin" ? ["Library", "Application Support"] : [".local", "share"];
  return resolve(env.XDG_DATA_HOME || join(homedir(), ...usual), "pulumi-localcluster", "vms");
}

/** These folders get deleted, so a name may not lead out of its parent. */
export function folderIn(parent: string, name: string): string {
  if (!FOLDER_NAME.test(name)) throw new PermanentError(`"${name}" is not a name of letters, digits and hyphens.`);
  return join(parent, name);
}

export function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
    return undefined;
  });
}

export async function foldersIn(parent: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(parent, { withFileTypes: true }))) ?? [];
  return entries.filter((each) => each.isDirectory()).map(({ name }) => join(parent, name));
}

export async function readRecord(folder: string): Promise<VmRecord | undefined> {
  const text = await unlessMissing(readFile(join(folder, FILES.record), "utf8"));
  return text === undefined ? undefined : (JSON.parse(text) as VmRecord);
}

/** Readers take no lock, so they must never see half of one. */
export function writeRecord(folder: string, record: VmRecord): Promise<void> {
  return writeAtomically(join(folder, FILES.record), (partial) =>
    writeFile(partial, JSON.stringify(record, undefined, 2)),
  );
}

export async function recordsIn(clusterFolder: string): Promise<VmRecord[]> {
  const records = await Promise.all((await foldersIn(clusterFolder)).map(readRecord));
  return records.filter((each) => each !== undefined).sort((a, b) => a.slot - b.slot);
}

/** The first is the API's address, so a worker that is made first must not take it. */
export function freeSlot(taken: readonly Pick<VmRecord, "slot">[], role: Role): number {
  for (let slot = FIRST_NODE_SLOT + (role === "worker" ? 1 : 0); slot < FIRST_BALANCER_SLOT; slot++) {
    if (!taken.some((each) => each.slot === slot)) return slot;
  }
  throw new PermanentError(`workers: the cluster has ${taken.length} nodes, and no address for more. Remove one.`);
}

/** The clusters that have VMs on this machine. */
export async function vmClusters(env: NodeJS.ProcessEnv): Promise<VmCluster[]> {
  const records = await Promise.all((await foldersIn(vmDirectory(env))).map(recordsIn));
  return records.flatMap(([first]) => first?.cluster ?? []);
}
