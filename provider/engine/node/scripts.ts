// Scripts that are sent to a machine which may have none of our files.
import { Readable } from "node:stream";
import { execute, type Host } from "../transport/host.js";
import { scriptText } from "./node-files.js";

export const runScript = (
  host: Host,
  script: Parameters<typeof scriptText>[0],
  args: readonly string[],
  signal: AbortSignal,
): Promise<string> =>
  execute(host, ["bash", "-s", "--", ...args], { signal, stdin: Readable.from([scriptText(script)]) });

/** The values of each key in a script's KEY=VALUE lines. */
export type ScriptOutput = Readonly<Record<string, readonly string[]>>;

export function parseScriptOutput(output: string): ScriptOutput {
  const values: Record<string, string[]> = {};
  for (const [, key = "", value = ""] of output.matchAll(/^(\w+)=(.*)$/gm))
    values[key] = [...(values[key] ?? []), value.trim()];
  return values;
}
