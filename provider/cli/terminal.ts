import { setMaxListeners } from "node:events";
import type { Operation } from "../engine/base/operation.js";

/** A command that was given wrongly. It exits with 2. */
export class UsageError extends Error {}

/** Progress goes to standard error, so that results can be piped. */
export function terminalOperation(): Operation {
  const interrupted = new AbortController();
  setMaxListeners(0, interrupted.signal);
  // A second Ctrl-C ends the process.
  process.once("SIGINT", () => interrupted.abort(new Error("Interrupted.")));
  return {
    signal: interrupted.signal,
    projectDirectory: process.cwd(),
    env: process.env,
    status: (text) => console.error(text),
    warn: (text) => console.error(`warning: ${text}`),
  };
}

export function printTable(rows: readonly (readonly string[])[]): void {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows)
    console.log(
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join("  ")
        .trimEnd(),
    );
}

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, undefined, 2));

/** For the names of files. */
export const timeStamp = (): string => new Date().toISOString().replace(/\D/g, "").slice(0, 14);
