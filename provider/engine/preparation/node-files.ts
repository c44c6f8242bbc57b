import { readdirSync, readFileSync } from "node:fs";
import type { ArchiveEntry } from "../archive.js";
import { program } from "./paths.js";

// Three levels up from both provider/ and dist/.
const PACKAGE = new URL("../../../", import.meta.url);

function read(folder: string): [string, string][] {
  const directory = new URL(`${folder}/`, PACKAGE);
  return readdirSync(directory)
    .sort()
    .map((name) => [name, readFileSync(new URL(name, directory), "utf8")]);
}

/** The scripts and unit files of one folder of node-files/, at their places on a node. */
export function nodeFiles(folder: "packages" | "kubernetes" | "container"): ArchiveEntry[] {
  return read(`provider/node-files/${folder}`).map(([name, content]) =>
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
