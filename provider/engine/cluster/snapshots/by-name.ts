// Saves and restores a cluster that is found by its name.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Operation } from "../../base/operation.js";
import { findCluster, requireRunning } from "../management/find.js";
import { openFound } from "../management/open.js";
import { timeStamp } from "../management/time-stamp.js";
import { awaitUsable } from "../readiness.js";
import { withContext } from "../steps/context.js";
import { EXTENSION, readSnapshot } from "./file.js";
import { restoreSnapshot } from "./restore.js";
import { type SnapshotOptions, takeSnapshot } from "./take.js";

export async function save(
  request: SnapshotOptions & { cluster?: string; file?: string },
  operation: Operation,
): Promise<{ file: string }> {
  const { projectDirectory } = operation;
  if (request.file && existsSync(resolve(projectDirectory, request.file)))
    throw new Error(`${request.file} already exists. Choose another name for the snapshot.`);
  const found = await findCluster(request.cluster, operation);
  const canSave = found.nodes.some(({ role, power }) => role === "control-plane" && power === "running");
  if (request.volumes || !canSave) requireRunning(found, found.nodes);
  const file = request.file ?? `${found.identity.name}-${timeStamp()}${EXTENSION}`;
  await withContext(await openFound(found, operation), operation, (context) =>
    takeSnapshot(context, resolve(projectDirectory, file), request),
  );
  operation.warn("The snapshot holds the cluster's Secrets and their key. Keep it as safe as a password.");
  return { file };
}

/** With no `cluster`, to the one that the snapshot was taken of. */
export async function restore(
  request: { cluster?: string; file: string },
  operation: Operation,
): Promise<{ name: string; takenAt: string }> {
  const file = resolve(operation.projectDirectory, request.file);
  const { name, takenAt } = await readSnapshot(file, "describe");
  const found = await findCluster(request.cluster ?? name, operation);
  requireRunning(found, found.nodes);
  const cluster = await openFound(found, operation);
  await restoreSnapshot(cluster, file, operation);
  await withContext(cluster, operation, async (context) => awaitUsable(context, await cluster.driver.hosts()));
  return { name: found.identity.name, takenAt };
}
