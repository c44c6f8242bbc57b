import { isDeepStrictEqual } from "node:util";
import { waitFor } from "../../provider/engine/base/waiting.js";

export const patience = (timeoutSeconds = 60) => ({ signal: new AbortController().signal, timeoutSeconds });

/** For what a controller does, or the API server learns from its own caches. */
export const eventually = (wanted: unknown, read: () => Promise<unknown>, detail = () => "", seconds = 100) =>
  waitFor(JSON.stringify(wanted), patience(seconds), async () => {
    const found = await read().catch(String);
    return isDeepStrictEqual(found, wanted) ? undefined : `got ${JSON.stringify(found)}\n${detail()}`;
  });
