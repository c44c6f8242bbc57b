// Sends this package's scripts to a host.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { archiveOf } from "../base/archive.js";
import { execute, executeAll, type Host, writeFiles } from "../transport/host.js";
import { filesFor, type HostKind, nodeFilesVersion, scriptText } from "./node-files.js";
import { PATHS, program } from "./paths.js";

/**
 * The archive is unpacked only once all of it has arrived: half a script could keep a node from being read or booted.
 * A host has no version while its files may be of two releases.
 */
export async function installNodeFiles(host: Host, kind: HostKind, signal: AbortSignal): Promise<void> {
  const path = program("files.tar");
  await writeFiles(host, [{ path, content: await buffer(archiveOf(filesFor(kind))) }], signal);
  const commands = [
    ["rm", "-f", PATHS.filesVersion],
    ["tar", "--extract", "--touch", "--directory=/", `--file=${path}`],
    ["rm", path],
    [program("load-files"), nodeFilesVersion(kind)],
  ];
  await executeAll(host, commands, signal);
}

type Script = `machine-preflight/${"machine-facts" | "claim"}` | `machine/${"leave" | "firewall-facts"}`;

/** For a machine that may have none of our files, or those of another release. */
export const runScript = (host: Host, script: Script, args: readonly string[], signal: AbortSignal): Promise<string> =>
  execute(host, ["bash", "-s", "--", ...args], { signal, stdin: Readable.from([scriptText(script)]) });

/** The values of each key in a script's KEY=VALUE lines. */
export type ScriptOutput = Readonly<Record<string, readonly string[]>>;

export function parseScriptOutput(output: string): ScriptOutput {
  const values: Record<string, string[]> = {};
  for (const [, key = "", value = ""] of output.matchAll(/^(\w+)=(.*)$/gm))
    values[key] = [...(values[key] ?? []), value.trim()];
  return values;
}
