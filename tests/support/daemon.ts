import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";

/** Starts a Linux program that ends with this process, even when this one is killed. */
export function startDaemon(argv: string[], logFile: string, env = process.env, signal = "TERM") {
  const log = openSync(logFile, "a");
  // In a group of its own, it is spared the terminal's Ctrl-C, and is stopped in order.
  const child = spawn("setpriv", [`--pdeathsig=${signal}`, ...argv], {
    stdio: ["ignore", log, log],
    detached: true,
    env,
  });
  closeSync(log);
  return child;
}

export const hasEnded = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;

export async function stopDaemon(child: ChildProcess | undefined) {
  if (!child || hasEnded(child)) return;
  child.kill();
  await once(child, "exit");
}
