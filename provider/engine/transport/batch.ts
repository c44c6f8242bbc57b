// Sends the commands that are asked for together in one round trip.
import { randomBytes } from "node:crypto";
import { inSubshell } from "../base/shell-quoting.js";
import { CommandError, type Host, type RunResult } from "./host.js";

/** Runs the commands one after another, each whatever became of the last. */
async function runEach(
  host: Host,
  commands: readonly (readonly string[])[],
  signal: AbortSignal,
): Promise<RunResult[]> {
  const mark = randomBytes(12).toString("hex");
  const lines = commands.map((argv) => `${inSubshell(argv)}; echo ${mark} $?; echo ${mark} >&2`);
  const result = await host.run(["sh", "-c", lines.join("\n")], { signal });
  const [outputs, errors] = [result.stdout.split(new RegExp(`${mark} (\\d+)\n`)), result.stderr.split(`${mark}\n`)];
  if (outputs.length <= 2 * commands.length) throw new CommandError(host, ["sh"], { ...result, stdout: "" });
  return commands.map((_, index) => ({
    code: Number(outputs[2 * index + 1]),
    stdout: outputs[2 * index] ?? "",
    stderr: errors[index] ?? "",
  }));
}

/** The same host, for commands with no input. Those that start before the caller's next `await` go together. */
export function batching(host: Host, signal: AbortSignal): Host {
  let pending: { commands: (readonly string[])[]; results: Promise<RunResult[]> } | undefined;
  return {
    name: host.name,
    async run(argv): Promise<RunResult> {
      if (!pending) {
        const commands: (readonly string[])[] = [];
        const results = Promise.resolve().then(() => {
          pending = undefined;
          return runEach(host, commands, signal);
        });
        pending = { commands, results };
      }
      const index = pending.commands.push(argv) - 1;
      return (await pending.results)[index] as RunResult;
    },
  };
}
