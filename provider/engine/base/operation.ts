import type { Outbound } from "./outbound.js";

/** What every long task is given by its caller. */
export interface Operation {
  readonly signal: AbortSignal;
  /** Relative paths in inputs start here. */
  readonly projectDirectory: string;
  readonly env: NodeJS.ProcessEnv;
  readonly outbound?: Outbound;
  /** Says what is happening now. The next status takes its place. */
  status(text: string): void;
  /** Says something that the user should still see at the end. */
  warn(text: string): void;
}
