import type { Duplex, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import { cancellable } from "../base/waiting.js";
import type { Host, RunOptions, RunResult } from "./host.js";

export interface EngineClients {
  /** For calls that answer promptly. They have a time limit. */
  readonly api: Docker;
  /** For pulls, commits and commands, which can be silent for long. They take a signal instead. */
  readonly streams: Docker;
}

/** dockerode writes without looking whether the sink keeps up. */
function paced(sink: Writable, source: Duplex): Pick<Writable, "write"> {
  sink.on("drain", () => source.resume());
  return { write: (chunk: Buffer) => sink.write(chunk) || !source.pause() };
}

/** The streams close a moment before the engine has the exit code. */
export async function exitCodeOf(exec: Docker.Exec, signal: AbortSignal): Promise<number> {
  for (;;) {
    const { Running, ExitCode } = await exec.inspect();
    if (!Running && ExitCode !== null) return ExitCode;
    await sleep(20, undefined, { signal });
  }
}

export async function startExec(
  { api, streams }: EngineClients,
  container: string,
  argv: readonly string[],
  hasInput: boolean,
  signal: AbortSignal,
): Promise<{ exec: Docker.Exec; socket: Duplex }> {
  signal.throwIfAborted();
  const attach = { AttachStdin: hasInput, AttachStdout: true, AttachStderr: true };
  const exec = await api.getContainer(container).exec({ Cmd: [...argv], ...attach });
  const starting = streams.getExec(exec.id).start({ hijack: true, stdin: true });
  // An engine that hangs gives no socket to close, or gives it too late.
  const started = starting.then((socket) => (signal.aborted ? socket.destroy() : socket));
  return { exec, socket: await cancellable(started, signal) };
}

/** A running container, reached with the engine's exec. A cancelled command is left to end by itself. */
export class ContainerHost implements Host {
  constructor(
    private readonly engine: EngineClients,
    readonly name: string,
    private readonly id: string = name,
  ) {}

  async run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const { signal, stdin } = options;
    const { exec, socket } = await startExec(this.engine, this.id, argv, stdin !== undefined, signal);
    const output = await this.#exchange(socket, options);
    return { code: await exitCodeOf(exec, signal), ...output };
  }

  #exchange(socket: Duplex, { signal, stdin, stdout: sink }: RunOptions): Promise<Omit<RunResult, "code">> {
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    const into = (chunks: Buffer[]): never => ({ write: (chunk: Buffer) => chunks.push(chunk) }) as never;
    const cancel = (): void => void socket.destroy();
    let failure: unknown;

    return new Promise((resolve, reject) => {
      this.engine.streams.modem.demuxStream(socket, sink ? (paced(sink, socket) as never) : into(stdout), into(stderr));
      // A command that exits before it has read its input breaks the pipe. Its exit code tells the story.
      socket.on("error", () => undefined).on("end", cancel);
      socket.on("close", () => {
        signal.removeEventListener("abort", cancel);
        stdin?.destroy();
        if (signal.aborted || failure) reject(failure ?? signal.reason);
        else resolve({ stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() });
      });
      stdin?.on("error", (error) => {
        failure = error;
        cancel();
      });
      stdin?.pipe(socket);
      signal.addEventListener("abort", cancel);
      if (signal.aborted) cancel();
    });
  }
}
