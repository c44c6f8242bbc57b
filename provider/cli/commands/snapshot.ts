import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { megabytes } from "../../engine/base/progress.js";
import { awaitUsable } from "../../engine/cluster/readiness.js";
import { readSnapshot } from "../../engine/cluster/snapshots/file.js";
import { restoreSnapshot } from "../../engine/cluster/snapshots/restore.js";
import { type Taking, takeSnapshot } from "../../engine/cluster/snapshots/take.js";
import { withContext } from "../../engine/cluster/steps/context.js";
import { choose, open, requireRunning } from "../clusters.js";
import { printJson, printTable, timeStamp } from "../terminal.js";

const ENDING = ".snapshot";

export async function save(
  operation: Operation,
  given: string | undefined,
  options: Taking & { cluster?: string },
): Promise<void> {
  if (given && existsSync(given)) throw new Error(`${given} exists. Choose another name.`);
  const chosen = await choose(options.cluster, operation);
  const canSave = chosen.nodes.some(({ role, power }) => role === "control-plane" && power === "running");
  if (options.volumes || !canSave) requireRunning(chosen, chosen.nodes);
  const file = given ?? `${chosen.identity.name}-${timeStamp()}${ENDING}`;
  await withContext(await open(chosen, operation), operation, (context) =>
    takeSnapshot(context, resolve(file), options),
  );
  operation.warn("The file holds the cluster's Secrets and their key. Keep it as you would a password.");
  console.log(file);
}

export async function restore(operation: Operation, file: string, options: { cluster?: string }): Promise<void> {
  const { name, takenAt } = await readSnapshot(file, "describe");
  const chosen = await choose(options.cluster ?? name, operation);
  requireRunning(chosen, chosen.nodes);
  const cluster = await open(chosen, operation);
  await restoreSnapshot(cluster, file, operation);
  await withContext(cluster, operation, async (context) => awaitUsable(context, await cluster.driver.hosts()));
  console.log(
    `${cluster.identity.name} is as it was at ${takenAt}. \`pulumi up --refresh\` applies later edits of the program again.`,
  );
}

export async function list(operation: Operation, folder: string, { json }: { json?: boolean }): Promise<void> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${folder} is not a folder.`);
  const found = [];
  for (const file of readdirSync(folder)
    .filter((name) => name.endsWith(ENDING))
    .map((name) => join(folder, name))) {
    const about = await readSnapshot(file, "describe").catch((error: unknown) => operation.warn(messageOf(error)));
    if (!about) continue;
    const { name: cluster, kubernetesVersion, takenAt, volumesOf } = about;
    found.push({
      file,
      cluster,
      kubernetesVersion,
      takenAt,
      volumes: volumesOf.length > 0,
      bytes: statSync(file).size,
    });
  }
  found.sort((a, b) => a.takenAt.localeCompare(b.takenAt));
  if (json) return printJson(found);
  printTable([
    ["FILE", "CLUSTER", "VERSION", "TAKEN", "VOLUMES", "MB"],
    ...found.map((each) => [
      each.file,
      each.cluster,
      each.kubernetesVersion,
      each.takenAt,
      each.volumes ? "yes" : "no",
      megabytes(each.bytes),
    ]),
  ]);
}
