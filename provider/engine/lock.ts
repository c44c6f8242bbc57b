import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { codeOf, PermanentError } from "./errors.js";
import type { Operation } from "./operation.js";
import { cacheDirectory } from "./sources/cache.js";

/** A holder renews its lock while it lives. The lock of a killed one is free after this long. */
const STALE_MS = 20_000;
const ANNOUNCE_AFTER_TRIES = 20;

/** Runs `task` while no other process of this user runs one under the same name. */
export async function withLock<T>(
  name: string,
  operation: Operation,
  task: (operation: Operation) => Promise<T>,
): Promise<T> {
  const directory = join(cacheDirectory(operation.env), "locks");
  await mkdir(directory, { recursive: true });
  const lost = new AbortController();
  const options = {
    realpath: false,
    stale: STALE_MS,
    onCompromised: () => lost.abort(new PermanentError(`Lost the lock on ${name}. Run the command again.`)),
  };

  for (let tries = 1; ; tries++) {
    operation.signal.throwIfAborted();
    const release = await lock(join(directory, name), options).catch((error: unknown) => {
      if (codeOf(error) !== "ELOCKED") throw error;
    });
    if (release) {
      try {
        return await task({ ...operation, signal: AbortSignal.any([operation.signal, lost.signal]) });
      } finally {
        if (!lost.signal.aborted) await release();
      }
    }
    if (tries === ANNOUNCE_AFTER_TRIES) operation.status(`waiting for other work on ${name}`);
    await sleep(100);
  }
}
