import { Writable } from "node:stream";
import type { Client, ClientChannel } from "ssh2";
import { cancellable } from "../../base/waiting.js";
import { codeOfSignal, type Shell } from "../root-command.js";

function shellOn(channel: ClientChannel, lost: AbortSignal): Shell {
  let hasExited = false;
  channel.on("error", () => undefined);
  channel.once("exit", () => {
    hasExited = true;
  });
  const closed = new Promise<number>((resolve, reject) => {
    channel.once("close", (code?: number | null, signal?: string) => {
      if (code === undefined) reject(new Error("The SSH server ended a command without its exit code."));
      else resolve(code ?? codeOfSignal(signal ?? ""));
    });
  });
  const drained = new Promise((resolve) => channel.stderr.once("end", resolve));
  return {
    // A channel that is ended with data unsent never closes, and would use up one of the server's sessions.
    stdin: new Writable({
      write: (chunk, _encoding, done) => void (lost.aborted || channel.write(chunk, done)),
      final: (done) => void (lost.aborted || channel.end(done)),
    }),
    stdout: channel,
    stderr: channel.stderr,
    ended: cancellable(
      Promise.all([closed, drained]).then(([code]) => code),
      lost,
    ),
    hasExited: () => hasExited,
    discard: () => {
      if (lost.aborted) return;
      channel.resume().stderr.resume();
      channel.close();
    },
  };
}

/** The login shell, which may be fish or csh, sees only these two words. It never has to read our quoting. */
export function openShell(client: Client, lost: AbortSignal): Promise<Shell> {
  const opened = new Promise<Shell>((resolve, reject) => {
    lost.throwIfAborted();
    client.exec("exec /bin/sh", (error, channel) => (error ? reject(error) : resolve(shellOn(channel, lost))));
  });
  return cancellable(opened, lost);
}
