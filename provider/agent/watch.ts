import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { open, WATCH_SECONDS } from "./api.js";
import type { Credentials } from "./contract.js";
import { fullName, type Named } from "./objects.js";

const RETRY_MS = 500;
/** For an addon's controller, which is refused until the addon is applied. Nothing else waits for it. */
export const ADDON_RETRY_MS = 2000;

/** Runs `task` again and again until `signal` fires, and logs each new failure once. */
async function keepTrying(signal: AbortSignal, task: () => Promise<void>, retryMs = RETRY_MS): Promise<void> {
  let lastFailure = "";
  while (!signal.aborted) {
    try {
      await task();
      lastFailure = "";
    } catch (error) {
      if (`${error}` !== lastFailure && !signal.aborted) console.error(`${error}`);
      lastFailure = `${error}`;
      await sleep(retryMs);
    }
  }
}

/** The objects at an API path, kept up to date until `signal` fires. */
export class Watched<T extends Named> {
  readonly listeners = new Set<() => void>();
  #objects?: Map<string, T>;

  constructor(credentials: Credentials, path: string, signal: AbortSignal, retryMs = RETRY_MS) {
    void keepTrying(signal, () => this.#follow(credentials, path, signal).then(() => sleep(RETRY_MS)), retryMs);
  }

  get isLoaded(): boolean {
    return this.#objects !== undefined;
  }

  get all(): T[] {
    return [...(this.#objects?.values() ?? [])];
  }

  async #follow(credentials: Credentials, path: string, signal: AbortSignal): Promise<void> {
    type List = { metadata: { resourceVersion: string }; items: T[] };
    const list = (await json(await open(credentials, { method: "GET", path }, signal))) as List;
    const objects = new Map(list.items.map((item) => [fullName(item), item]));
    this.#objects = objects;
    for (const listener of this.listeners) listener();

    const query = `watch=1&timeoutSeconds=${WATCH_SECONDS}&resourceVersion=${list.metadata.resourceVersion}`;
    const watch = { method: "GET", path: `${path}${path.includes("?") ? "&" : "?"}${query}` };
    const events = await open(credentials, watch, signal);
    try {
      for await (const line of createInterface({ input: events })) {
        const { type, object } = JSON.parse(line) as { type: string; object: T };
        if (type === "ERROR") break;
        if (type === "DELETED") objects.delete(fullName(object));
        else objects.set(fullName(object), object);
        for (const listener of this.listeners) listener();
      }
    } finally {
      events.destroy();
    }
  }
}

/** Runs `task` once all `sources` are loaded, after each change and after each failure, one run at a time. */
export async function whenever(
  sources: readonly Watched<Named>[],
  signal: AbortSignal,
  task: () => Promise<void> | void,
): Promise<void> {
  let isDue = true;
  let wake = (): void => undefined;
  const changed = (): void => {
    isDue = true;
    wake();
  };
  for (const { listeners } of sources) listeners.add(changed);
  signal.addEventListener("abort", changed);
  await keepTrying(signal, async () => {
    if (!isDue || !sources.every(({ isLoaded }) => isLoaded)) {
      return new Promise((resolve) => {
        wake = resolve;
      });
    }
    isDue = false;
    try {
      await task();
    } catch (error) {
      isDue = true;
      throw error;
    }
  });
  for (const { listeners } of sources) listeners.delete(changed);
}
