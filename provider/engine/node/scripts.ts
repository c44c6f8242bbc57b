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

/** The values of each key that node-files/machine-preflight/machine-facts prints. */
export type ScriptOutput = Readonly<Record<string, readonly string[]>>;

export function parseScriptOutput(output: string): ScriptOutput {
  const survey: Record<string, string[]> = {};
  for (const [, key = "", value = ""] of output.matchAll(/^(\w+)=(.*)$/gm))
    survey[key] = [...(survey[key] ?? []), value.trim()];
  return survey;
}
