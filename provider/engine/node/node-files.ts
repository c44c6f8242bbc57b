import { readdirSync, readFileSync } from "node:fs";
import type { ArchiveEntry } from "../base/archive.js";
import { fingerprint } from "../base/fingerprint.js";
import { traitsOf } from "../spec/drivers.js";
import type { Identity } from "../spec/identity.js";
import { execute, type Host, writeFiles } from "../transport/host.js";
import { PATHS, program } from "./paths.js";

// Three levels up from both provider/ and dist/.
const PACKAGE = new URL("../../../", import.meta.url);

function read(folder: string): [string, string][] {
  const directory = new URL(`${folder}/`, PACKAGE);
  return readdirSync(directory)
    .sort()
    .map((name) => [name, readFileSync(new URL(name, directory), "utf8")]);
}

type Script =
  "machine-preflight/machine-facts" | "machine-preflight/claim" | "machine/leave" | "machine/firewall-facts";
type Folder = "packages" | "runtimes" | "kubernetes" | "container" | "machine";

/** A script for a machine that may have none of our files, to be given on standard input. */
export const scriptText = (path: Script): string =>
  readFileSync(new URL(`provider/node-files/${path}`, PACKAGE), "utf8");

/** The scripts and unit files of folders of node-files/, at their places on a node. */
export function nodeFiles(...folders: Folder[]): ArchiveEntry[] {
  return folders
    .flatMap((folder) => read(`provider/node-files/${folder}`))
    .map(([name, content]) =>
      name.endsWith(".service")
        ? { path: `/etc/systemd/system/${name}`, content }
        : { path: program(name), content, mode: 0o755 },
    );
}

/** The compiled node agent. */
export function agentFiles(): ArchiveEntry[] {
  const modules = read("dist/agent").filter(([name]) => name.endsWith(".js"));
  return [...modules, ["package.json", '{"type":"module"}'] as const].map(([name, content]) => ({
    path: program(`agent/${name}`),
    content,
  }));
}

const FOLDERS = {
  container: ["packages", "runtimes", "kubernetes", "container"],
  machine: ["packages", "runtimes", "kubernetes", "machine"],
} as const;

export type HostKind = keyof typeof FOLDERS;

export const hostKindOf = ({ driver }: Identity): HostKind =>
  traitsOf(driver).hostType === "container" ? "container" : "machine";

export const filesFor = (kind: HostKind): ArchiveEntry[] => [...nodeFiles(...FOLDERS[kind]), ...agentFiles()];

/** It changes with any file, so no release can forget to raise it. */
export const nodeFilesVersion = (kind: HostKind): string => fingerprint(filesFor(kind));

/** A host has no version while its files may be of two releases. */
export async function installNodeFiles(host: Host, kind: HostKind, signal: AbortSignal): Promise<void> {
  await execute(host, ["rm", "-f", PATHS.filesVersion], { signal });
  await writeFiles(host, filesFor(kind), signal);
  await execute(host, [program("load-files"), nodeFilesVersion(kind)], { signal });
}
