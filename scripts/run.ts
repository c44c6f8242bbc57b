import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { fileURLToPath, pathToFileURL } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;

/** The command that runs a TypeScript file. */
export const typeScript = (file: string): string[] => [process.execPath, "--import", tsx, file];

/** Runs a command on this terminal, and returns its exit code as a shell would. */
export async function exitCodeOf(argv: string[], options: SpawnOptions = {}): Promise<number> {
  const [command = "", ...args] = argv;
  const [code, signal] = await once(spawn(command, args, { cwd: root, stdio: "inherit", ...options }), "exit");
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

/** Runs a command on this terminal, and throws when it fails. */
export async function run(argv: string[], options: SpawnOptions = {}): Promise<void> {
  const code = await exitCodeOf(argv, options);
  if (code !== 0) throw new Error(`${argv.join(" ")} exited with code ${code}`);
}
