import { appendFileSync } from "node:fs";
import { messageOf } from "./errors.js";
import type { Operation } from "./operation.js";

/** A line of the file that `LOCALCLUSTER_TRACE` names. The times are milliseconds since 1970. */
export interface Span {
  readonly name: string;
  readonly start: number;
  readonly end: number;
  /** The most memory that the provider's process has held so far. */
  readonly peakBytes: number;
}

export async function traced<T>({ env, warn }: Operation, name: string, task: () => Promise<T>): Promise<T> {
  const file = env.LOCALCLUSTER_TRACE;
  if (!file) return task();
  const start = Date.now();
  try {
    return await task();
  } finally {
    const span: Span = { name, start, end: Date.now(), peakBytes: process.resourceUsage().maxRSS * 1024 };
    try {
      appendFileSync(file, `${JSON.stringify(span)}\n`);
    } catch (error) {
      warn(`LOCALCLUSTER_TRACE: ${messageOf(error)}. Name a file that can be written.`);
    }
  }
}
