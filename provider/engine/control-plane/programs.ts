// Finds the servers' programs: in the user's folder, or else in the cache, into which it downloads them.
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { chmod, link } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { entriesIn } from "../base/archive.js";
import { writeAtomically } from "../base/atomic-file.js";
import { programCache } from "../base/cache.js";
import { InputError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { isFile } from "../base/user-path.js";
import { PROGRAMS, type Program } from "../node/kubeadm/components.js";
import { downloadArchive, fetchText } from "../sources/download.js";
import { withMirrorHint } from "../sources/http.js";
import { versionOfProgram } from "../sources/program-version.js";
import { downloadBinary, OWN_ARCHITECTURE, type Release } from "../sources/releases.js";
import { sourcesOf } from "../spec/sources.js";
import { minorOf } from "../spec/supported-versions.js";
import { SERVERS, type Settings } from "./record.js";

type Source = Pick<Settings, "version" | "programs">;

const RESTORE_TOOL = "etcdutl";

/** Of the same series as kubeadm's. etcd goes to 3.6 only from 3.5.20 or later. */
export const etcdReleaseFor = (kubernetes: string): string => (minorOf(kubernetes) >= 34 ? "3.6.5" : "3.5.24");

/** The path of etcd's archive in the cache. */
async function downloadEtcd({ version, architecture, sources }: Release, operation: Operation): Promise<string> {
  const tag = `v${etcdReleaseFor(version)}`;
  const [site, file] = [
    `${sources.github}/etcd-io/etcd/releases/download/${tag}`,
    `etcd-${tag}-linux-${architecture}.tar.gz`,
  ];
  const sums = await withMirrorHint("sources.github", fetchText(`${site}/SHA256SUMS`, operation));
  const known = sums.split("\n").find((line) => line.trimEnd().endsWith(file)) ?? "";
  return downloadArchive(`${site}/${file}`, "sources.github", operation, { known });
}

/** For a bundle. */
export async function downloadPrograms(release: Release, operation: Operation): Promise<void> {
  await downloadEtcd(release, operation);
  for (const name of SERVERS.slice(1)) await downloadBinary(release, PROGRAMS[name], operation);
}

async function unpackEtcd(archive: string, folder: string): Promise<void> {
  for await (const entry of entriesIn(createReadStream(archive), createGunzip())) {
    const name = basename(entry.header.name);
    if (entry.header.type !== "file" || ![PROGRAMS.etcd, RESTORE_TOOL].includes(name)) entry.resume();
    else
      await writeAtomically(join(folder, name), (partial) =>
        pipeline(entry as AsyncIterable<Buffer>, createWriteStream(partial, { mode: 0o755, flush: true })),
      );
  }
}

/** A program is checked when it is downloaded. From then on a start needs no network. */
async function cachedProgram(name: string, version: string, operation: Operation): Promise<string> {
  const isEtcd = name.startsWith(PROGRAMS.etcd);
  const release = { version, architecture: OWN_ARCHITECTURE, sources: sourcesOf(operation) };
  const series = isEtcd ? `etcd-${etcdReleaseFor(version)}` : `kubernetes-${version}`;
  const folder = join(programCache(operation.env), `${series}-${OWN_ARCHITECTURE}`);
  const path = join(folder, name);
  if (existsSync(path)) return path;
  if (isEtcd) {
    await unpackEtcd(await downloadEtcd(release, operation), folder);
  } else {
    const download = await downloadBinary(release, name, operation);
    await chmod(download, 0o755);
    await writeAtomically(path, (partial) => link(download, partial));
  }
  return path;
}

async function givenProgram(name: Program, version: string, folder: string): Promise<string> {
  const path = join(folder, PROGRAMS[name]);
  if (!isFile(path)) {
    const all = Object.values(PROGRAMS).join(", ");
    throw new InputError([`sources.programs: ${folder} has no ${PROGRAMS[name]}. Name a folder that has ${all}.`]);
  }
  const actual = name === "apiServer" ? await versionOfProgram(path) : version;
  if (actual === version) return path;
  throw new InputError([
    `sources.programs: ${folder} has Kubernetes ${actual ?? "of an unknown version"}, not ${version}. Set kubernetesVersion to match, or name another folder.`,
  ]);
}

export const programOf = (name: Program, { version, programs }: Source, operation: Operation): Promise<string> =>
  programs ? givenProgram(name, version, programs) : cachedProgram(PROGRAMS[name], version, operation);

/** Before etcd 3.5, etcdctl did this work. */
export async function restoreToolOf({ version, programs }: Source, operation: Operation): Promise<string> {
  if (!programs) return cachedProgram(RESTORE_TOOL, version, operation);
  const found = [RESTORE_TOOL, "etcdctl"].map((name) => join(programs, name)).find(isFile);
  if (found) return found;
  throw new InputError([`sources.programs: ${programs} has no ${RESTORE_TOOL}, which restores snapshots. Add it.`]);
}

/** Throws an `InputError` when this system cannot run a control plane from `programs`, or without it from downloads. */
export async function checkPrograms(
  programs: string | undefined,
  version: string,
  os = process.platform,
): Promise<void> {
  if (os === "win32")
    throw new InputError(['driver: plain processes need Linux or macOS. Run this in WSL, or use "docker".']);
  if (programs) {
    for (const name of SERVERS) await givenProgram(name, version, programs);
    return;
  }
  if (os === "linux") return;
  throw new InputError([
    'sources.programs: Kubernetes publishes its servers for Linux only. Build them and name their folder here, or use the driver "docker".',
  ]);
}
