// How `converge` reads and changes a cluster. Planning, scheduling and retrying are the same on any back end.
import { withLock } from "../base/lock.js";
import { guardCluster } from "./data-guard.js";
import { awaitUsable } from "./readiness.js";
import { observeFacts, runContextOf } from "./run-context.js";
import type { Step } from "./step.js";
import type { Context } from "./steps/context.js";
import { actionOf } from "./steps/index.js";

/** Nodes that kubeadm sets up on a driver's hosts. */
export const NODE_BACKEND = {
  withLock,
  runContextOf,
  observeFacts,
  perform: (context: Context, step: Step): Promise<void> => actionOf(step).perform(context, step),
  awaitUsable,
  guardCluster,
  /** The pause before the first retry. Each later one is twice as long. */
  retryDelayMs: 1000,
};

export type ClusterBackend = Readonly<typeof NODE_BACKEND>;
