import type { Login } from "./login.js";

const SILENT_ROUNDS = 4;

/**
 * Calls `onSilence` when a machine stops answering. Returns the way to stop watching.
 * The library's own keepalive has a timer that would keep the process alive.
 */
export function keepAlive({ client, stream }: Login, milliseconds: number, onSilence: () => void): () => void {
  let silent = 0;
  stream.on("data", () => {
    silent = 0;
  });
  const timer = setInterval(() => {
    if (++silent > SILENT_ROUNDS) onSilence();
    // Every server answers a request to cancel a forwarding that does not exist, and does nothing.
    else if (stream.writable && stream.readable) client.unforwardIn("localhost", 1, () => undefined);
  }, milliseconds).unref();
  return () => clearInterval(timer);
}
