import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { EXTENSION, readSnapshot } from "./file.js";

export interface SnapshotSummary {
  readonly file: string;
  readonly cluster: string;
  readonly kubernetesVersion: string;
  readonly takenAt: string;
  readonly volumes: boolean;
  readonly bytes: number;
}

/** A file that cannot be read is left out, with a warning. */
export async function listSnapshots(folder: string, operation: Operation): Promise<SnapshotSummary[]> {
  const directory = resolve(operation.projectDirectory, folder);
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${folder} is not a folder.`);
  const found: SnapshotSummary[] = [];
  for (const name of readdirSync(directory).filter((each) => each.endsWith(EXTENSION))) {
    const path = join(directory, name);
    const about = await readSnapshot(path, "describe").catch((error: unknown) => operation.warn(messageOf(error)));
    if (!about) continue;
    const { name: cluster, kubernetesVersion, takenAt, volumesOf } = about;
    const volumes = volumesOf.length > 0;
    found.push({ file: join(folder, name), cluster, kubernetesVersion, takenAt, volumes, bytes: statSync(path).size });
  }
  return found.sort((a, b) => a.takenAt.localeCompare(b.takenAt));
}
