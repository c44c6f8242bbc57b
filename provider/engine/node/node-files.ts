import { readdirSync, readFileSync } from "node:fs";
import type { ArchiveEntry } from "../base/archive.js";
import { program } from "./paths.js";

// Three levels up from both provider/ and dist/.
const PACKAGE = new URL("../../../", import.meta.url);

function read(folder: string): [string, string][] {
  const directory = new URL(`${folder}/`, PACKAGE);
  return readdirSync(directory)
    .sort()
    .map((name) => [name, readFileSync(new URL(name, directory), "utf8")]);
}

type Script = "machine-admission/survey" | "machine-admission/claim" | "machine/leave" | "machine/firewall-facts";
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

export const machineFiles = (): ArchiveEntry[] => [
  ...nodeFiles("packages", "runtimes", "kubernetes", "machine"),
  ...agentFiles(),
];
