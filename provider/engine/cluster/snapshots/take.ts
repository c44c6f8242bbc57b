import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { SHARED, VOLUMES } from "../../../agent/contract.js";
import { withScratch } from "../../base/cache.js";
import { PermanentError } from "../../base/errors.js";
import { PATHS, program } from "../../node/paths.js";
import { CommandError, execute, type Host, readFile, writeFiles } from "../../transport/host.js";
import type { SnapshotOptions } from "../backend.js";
import type { Actions } from "../step.js";
import type { Context } from "../steps/context.js";
import { EXTERNAL_ETCD, PARTS, volumesPart, writeSnapshotOf } from "./file.js";
import { sharesVolumes } from "./shared-volumes.js";

async function saveEtcd(host: Host, folder: string, kubernetesVersion: string, signal: AbortSignal): Promise<void> {
  const about = (content: string): Promise<void> => writeFiles(host, [{ path: `${folder}/about`, content }], signal);
  await about("");
  await execute(host, ["node", program("agent/etcd-snapshot.js"), `${folder}/${PARTS.etcd}`], { signal });
  await about(JSON.stringify({ kubernetesVersion, takenAt: new Date().toISOString() }));
}

/** It stays on the node, since it holds the Secrets. */
export async function backUpEtcd(
  { cluster, signal }: Context,
  { host, version }: Actions["back-up-etcd"],
): Promise<void> {
  if (!cluster.identity.externalEtcd) await saveEtcd(cluster.driver.host(host), PATHS.beforeUpgrade, version, signal);
}

/** tar exits with it when a file changes as it is read, which a running pod may well cause. */
const FILE_CHANGED = 1;

async function download(host: Host, argv: string[], file: string, signal: AbortSignal, worstCode = 0): Promise<void> {
  const stdout = createWriteStream(file, { mode: 0o600 });
  const failed = new AbortController();
  stdout.on("error", (error) => failed.abort(error));
  const result = await host
    .run(argv, { signal: AbortSignal.any([signal, failed.signal]), stdout })
    .finally(() => stdout.end());
  await finished(stdout);
  if (result.code > worstCode) throw new CommandError(host, argv, result);
}

interface Source {
  readonly host: Host;
  readonly folder: string;
  readonly about: { kubernetesVersion: string; takenAt: string };
}

async function sourceIn(host: Host, folder: string, signal: AbortSignal): Promise<Source> {
  return { host, folder, about: JSON.parse(await readFile(host, `${folder}/about`, signal)) };
}

/** From the first control plane that can take one. */
async function freshSnapshot({ cluster, signal }: Context, hosts: readonly Host[]): Promise<Source> {
  let failure: unknown = new PermanentError("No control plane is running. Start the cluster first.");
  for (const host of hosts) {
    try {
      await saveEtcd(host, PATHS.snapshot, cluster.version, signal);
      return await sourceIn(host, PATHS.snapshot, signal);
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

/** The newest that an upgrade has left. */
async function keptSnapshot({ signal }: Context, hosts: readonly Host[]): Promise<Source> {
  // A node that made no backup has no description of one, and one that was interrupted has an empty one.
  const orNone = (error: unknown): [] => {
    if (error instanceof CommandError || error instanceof SyntaxError) return [];
    throw error;
  };
  const kept = await Promise.all(hosts.map((host) => sourceIn(host, PATHS.beforeUpgrade, signal).catch(orNone)));
  const [newest] = kept.flat().sort((a, b) => b.about.takenAt.localeCompare(a.about.takenAt));
  if (!newest) throw new PermanentError("No running control plane has a backup of etcd from before an upgrade.");
  return newest;
}

export async function takeSnapshot(context: Context, file: string, options: SnapshotOptions): Promise<void> {
  const { cluster, operation, signal } = context;
  const { driver, identity } = cluster;
  if (identity.externalEtcd) throw new PermanentError(EXTERNAL_ETCD);
  const nodes = await driver.hosts();
  const controlPlanes = nodes.filter(({ role, power }) => role === "control-plane" && power === "running");
  operation.status("taking a snapshot of etcd");
  const hosts = controlPlanes.map(({ name }) => driver.host(name));
  const { host, about, folder: source } = await (options.beforeUpgrade ? keptSnapshot : freshSnapshot)(context, hosts);

  await withScratch(operation, async (folder) => {
    await download(host, ["cat", `${source}/${PARTS.etcd}`], join(folder, PARTS.etcd), signal);
    await execute(host, ["rm", "-rf", PATHS.snapshot], { signal });
    for (const key of [PARTS.signingKey, PARTS.verifyingKey])
      await download(host, ["cat", `${PATHS.pki}/${key}`], join(folder, key), signal);

    // The first gets the shared volumes where nodes share none, and pods may not run on a control plane.
    const workersFirst = nodes.toSorted((a, b) => Number(b.role === "worker") - Number(a.role === "worker"));
    const volumesOf = options.volumes ? workersFirst.map(({ name }) => name) : [];
    for (const name of volumesOf) {
      operation.status(`copying the volumes of ${name}`);
      await execute(driver.host(name), ["mkdir", "-p", VOLUMES], { signal });
      // The first node's part has the shared volumes.
      const isCopied = name !== volumesOf[0] && (await sharesVolumes(driver.host(name), signal));
      const once = isCopied ? ["--anchored", `--exclude=./${SHARED}`] : [];
      const argv = ["tar", "--create", "--sparse", "--numeric-owner", ...once, `--directory=${VOLUMES}`, "."];
      await download(driver.host(name), argv, join(folder, volumesPart(name)), signal, FILE_CHANGED);
    }
    await writeSnapshotOf(identity, file, { ...about, volumesOf }, folder);
  });
}
