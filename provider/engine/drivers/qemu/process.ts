// Starts and ends a QEMU process, which is known by the folder that it runs in.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { tell } from "./monitor.js";
import { FILES } from "./records.js";

export type VmPower = "running" | "paused" | "stopped";

const LAUNCH_SECONDS = 120;
const QUIT_SECONDS = 60;
const BUTTON_PRESSES = 12;
const SECONDS_PER_PRESS = 5;
const COMMON_ARGUMENTS = [
  ...["-nodefaults", "-no-user-config", "-display", "none"],
  // QEMU locks this file, so a second one in the same folder ends before it takes the first one's sockets.
  ...["-pidfile", FILES.pid],
  ...["-qmp", `unix:${FILES.monitor},server=on,wait=off`],
];

export async function powerOf(folder: string): Promise<VmPower> {
  const status = (await tell(folder, "query-status")) as { running: boolean } | undefined;
  if (!status) return "stopped";
  return status.running ? "running" : "paused";
}

/** Returns once QEMU answers. It has a session of its own, so neither our end nor a Ctrl-C reaches it. */
export async function launch(folder: string, program: string, args: string[], operation: Operation): Promise<void> {
  const logFile = join(folder, FILES.log);
  const log = openSync(logFile, "w");
  const child = spawn(program, [...COMMON_ARGUMENTS, ...args], {
    cwd: folder,
    // It lives long, and needs none of the secrets in Pulumi's environment.
    env: { PATH: operation.env.PATH },
    detached: true,
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  await once(child, "spawn");
  try {
    const giveUpAt = Date.now() + LAUNCH_SECONDS * 1000;
    while ((await powerOf(folder)) === "stopped") {
      if (child.exitCode !== null || child.signalCode !== null || Date.now() > giveUpAt) {
        throw new PermanentError(`QEMU did not start in ${folder}:\n${(await readFile(logFile, "utf8")).trim()}`);
      }
      operation.signal.throwIfAborted();
      await sleep(50);
    }
  } catch (error) {
    child.kill("SIGKILL");
    throw error;
  }
  child.unref();
}

async function endsWithin(folder: string, seconds: number): Promise<boolean> {
  for (const limit = Date.now() + seconds * 1000; Date.now() < limit; await sleep(100)) {
    if ((await powerOf(folder)) === "stopped") return true;
  }
  return false;
}

/** Like pulling the plug, but what the guest has written reaches its disk. */
export async function quit(folder: string): Promise<void> {
  await tell(folder, "quit");
  if (await endsWithin(folder, QUIT_SECONDS)) return;
  throw new Error(`QEMU did not quit. End the process that ${join(folder, FILES.pid)} names.`);
}

/** Asks the guest to shut down, and quits if it does not. */
export async function powerDown(folder: string): Promise<void> {
  // A guest misses the button while it is paused, and early in its boot.
  if ((await powerOf(folder)) === "paused") await tell(folder, "cont");
  for (let presses = 0; presses < BUTTON_PRESSES; presses++) {
    await tell(folder, "system_powerdown");
    if (await endsWithin(folder, SECONDS_PER_PRESS)) return;
  }
  await quit(folder);
}
