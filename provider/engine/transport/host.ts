import { Readable, type Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type ArchiveEntry, archiveOf } from "../base/archive.js";
import { commandLine } from "../base/shell-quoting.js";
import { withHardTimeout } from "../base/waiting.js";

export interface RunOptions {
  readonly signal: AbortSignal;
  readonly stdin?: Readable;
  /** Takes the standard output, which the result then lacks. It is not ended. */
  readonly stdout?: Writable;
}

/** A command's input that is all in memory, so that a host can send it along with the command. */
export class WholeInput extends Readable {
  readonly bytes: Buffer;

  constructor(content: Buffer | string) {
    super();
    this.bytes = Buffer.from(content);
  }

  override _read(): void {
    this.push(this.bytes);
    this.push(null);
  }
}

export interface RunResult {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** A Linux machine or container on which we are root. Files are read and written by commands. */
export interface Host {
  readonly name: string;
  /** Runs `argv` with no shell. Rejects only when it could not be run to its end. */
  run(argv: readonly string[], options: RunOptions): Promise<RunResult>;
}

/** The same host, on which no command runs for ever. */
export const bounded = (host: Host, timeoutSeconds: number): Host => ({
  name: host.name,
  run: (argv, options) =>
    withHardTimeout(`\`${argv[0]}\` on ${host.name}`, { signal: options.signal, timeoutSeconds }, (signal) =>
      host.run(argv, { ...options, signal }),
    ),
});

const LINES_KEPT = 15;
const BOOTSTRAP_TOKEN = /\b[a-z0-9]{6}\.[a-z0-9]{16}\b/g;
// kubeadm follows its error with a Go stack trace, or with an offer of one.
const STACK_TRACE = /^(\t|k8s\.io\/|github\.com\/|runtime\.|main\.main|To see the stack trace)/;

function lastLines(output: string): string[] {
  const lines = output.replace(BOOTSTRAP_TOKEN, "[token]").split(/\r?\n/);
  return lines.filter((line) => line.trim() !== "" && !STACK_TRACE.test(line)).slice(-LINES_KEPT);
}

export class CommandError extends Error {
  constructor(
    host: Host,
    argv: readonly string[],
    readonly result: RunResult,
  ) {
    const output = lastLines(`${result.stdout}\n${result.stderr}`).map((line) => `\n  ${line}`);
    super(`\`${argv.join(" ")}\` exited with code ${result.code} on ${host.name}:${output.join("")}`);
  }
}

/** The standard output of a command that must succeed. */
export async function execute(host: Host, argv: readonly string[], options: RunOptions): Promise<string> {
  const result = await host.run(argv, options);
  if (result.code !== 0) throw new CommandError(host, argv, result);
  return result.stdout;
}

/** Runs the commands in one round trip, each only if those before it have succeeded. */
export function executeAll(host: Host, commands: readonly (readonly string[])[], signal: AbortSignal): Promise<string> {
  return execute(host, ["sh", "-c", commands.map(commandLine).join(" && ")], { signal });
}

export function readFile(host: Host, path: string, signal: AbortSignal): Promise<string> {
  return execute(host, ["cat", "--", path], { signal });
}

/** Writes all the files in one round trip, making their folders. No content reaches a command line. */
export async function writeFiles(host: Host, files: readonly ArchiveEntry[], signal: AbortSignal): Promise<void> {
  const argv = ["tar", "--extract", "--touch", "--directory=/", "--file=-"];
  const archive = archiveOf(files);
  const isText = files.every(({ content }) => typeof content === "string");
  await execute(host, argv, { signal, stdin: isText ? new WholeInput(await buffer(archive)) : archive });
}
