import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";

const endingSignals = new WeakMap<ChildProcess, NodeJS.Signals>();

/** Starts a Linux program that gets `signal` when it is stopped, or when this process ends, even by a kill. */
export function startDaemon(argv: string[], logFile: string, env = process.env, signal: NodeJS.Signals = "SIGTERM") {
  const log = openSync(logFile, "a");
  // In a group of its own, it is spared the terminal's Ctrl-C, and is stopped in order.
  const child = spawn("setpriv", [`--pdeathsig=${signal}`, ...argv], {
    stdio: ["ignore", log, log],
    detached: true,
    env,
  });
  closeSync(log);
  endingSignals.set(child, signal);
  return child;
}

export const hasEnded = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;

export async function stopDaemon(child: ChildProcess | undefined) {
  if (!child || hasEnded(child)) return;
  child.kill(endingSignals.get(child));
  await once(child, "exit");
}
