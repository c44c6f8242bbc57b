import { finished } from "node:stream/promises";
import { exitCodeOf } from "../../transport/container-host.js";
import type { Engine } from "./engine.js";

/** Runs a command in a container on this process's own streams, and returns its exit code. */
export async function attachTerminal(
  engine: Engine,
  container: string,
  Cmd: string[],
  env: string[],
  signal: AbortSignal,
): Promise<number> {
  const { stdin, stdout, stderr } = process;
  const Tty = Boolean(stdin.isTTY && stdout.isTTY);
  const attach = { AttachStdin: true, AttachStdout: true, AttachStderr: true };
  const Env = [...env, `TERM=${process.env.TERM ?? "xterm"}`];
  const exec = await engine.api.getContainer(container).exec({ Cmd, Env, Tty, ...attach });
  const socket = await engine.streams.getExec(exec.id).start({ hijack: true, stdin: true, Tty });
  // It fails once the command has ended, and the size then no longer matters.
  const resize = (): void => void exec.resize({ h: stdout.rows, w: stdout.columns }).catch(() => undefined);
  if (Tty) {
    stdin.setRawMode(true);
    socket.pipe(stdout.on("resize", resize));
    resize();
  } else {
    engine.streams.modem.demuxStream(socket, stdout, stderr);
  }
  stdin.pipe(socket);
  // A command that exits before it has read its input breaks the pipe.
  await finished(socket, { writable: false, signal }).catch(() => undefined);
  if (Tty) stdin.setRawMode(false);
  stdin.destroy();
  socket.destroy();
  return exitCodeOf(exec, signal);
}
