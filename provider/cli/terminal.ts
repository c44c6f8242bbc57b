import { Console } from "node:console";
import type { Operation } from "../engine/index.js";

/** What the command uses of its process. */
export interface Process extends Pick<NodeJS.Process, "cwd" | "env" | "exitCode"> {
  readonly stdout: NodeJS.WritableStream;
  readonly stderr: NodeJS.WritableStream;
}

/** Progress goes to standard error, so that results can be piped. */
export interface Terminal extends Operation {
  print(text: string): void;
  setExitCode(code: number): void;
}

export function terminalOf(process: Process, signal: AbortSignal): Terminal {
  const { log, error } = new Console(process.stdout, process.stderr);
  return {
    signal,
    projectDirectory: process.cwd(),
    env: process.env,
    status: (text) => error(text),
    warn: (text) => error(`warning: ${text}`),
    print: (text) => log(text),
    setExitCode(code): void {
      process.exitCode = code;
    },
  };
}

export function printTable({ print }: Terminal, rows: readonly (readonly string[])[]): void {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows) {
    const cells = row.map((cell, column) => cell.padEnd(width(column)));
    print(cells.join("  ").trimEnd());
  }
}

export const printJson = ({ print }: Terminal, value: unknown): void => print(JSON.stringify(value, undefined, 2));
