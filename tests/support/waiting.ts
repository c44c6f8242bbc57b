import { isDeepStrictEqual } from "node:util";
import { waitFor } from "../../provider/engine/base/waiting.js";

export const waitOptions = (timeoutSeconds = 60) => ({ signal: new AbortController().signal, timeoutSeconds });

/** For what a controller does, or the API server learns from its own caches. */
export const eventually = (desired: unknown, read: () => Promise<unknown>, detail = () => "", seconds = 100) =>
  waitFor(JSON.stringify(desired), waitOptions(seconds), async () => {
    const found = await read().catch(String);
    return isDeepStrictEqual(found, desired) ? undefined : `got ${JSON.stringify(found)}\n${detail()}`;
  });
