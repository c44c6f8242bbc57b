// Runs short commands in a shell that stays open. An engine's exec starts several processes, and takes three calls.
import { randomBytes } from "node:crypto";
import { Socket } from "node:net";
import { type Duplex, PassThrough } from "node:stream";
import { inSubshell } from "../base/shell-quoting.js";
import { cancellable } from "../base/waiting.js";
import { ContainerHost, type EngineClients, startExec } from "./container-host.js";
import { type Host, type RunOptions, type RunResult, WholeInput } from "./host.js";

const IDLE_MS = 60_000;

/** It is one compound command, so none of it runs unless all of it arrives. */
function scriptFor(argv: readonly string[], input: Buffer | undefined, mark: string): string {
  const command = inSubshell(argv);
  const fed = input ? `base64 -d <<'_' | ${command}\n${input.toString("base64")}\n_` : `${command} </dev/null`;
  return `{\n${fed}\necho ${mark} $?; echo ${mark} 0 >&2\n}\n`;
}

/** What comes before the line with `mark`, and the number in that line. */
function readUntil(stream: PassThrough, mark: string): Promise<[string, number]> {
  const last = new RegExp(`${mark} (\\d+)\n`);
  let text = "";
  return new Promise((resolve) => {
    stream.on("data", function receive(chunk: string) {
      const from = Math.max(0, text.length - 2 * mark.length);
      text += chunk;
      const found = last.exec(text.slice(from));
      if (!found) return;
      stream.off("data", receive);
      resolve([text.slice(0, from + found.index), Number(found[1])]);
    });
  });
}

class Shell {
  readonly #stdout = new PassThrough({ encoding: "utf8" });
  readonly #stderr = new PassThrough({ encoding: "utf8" });
  readonly #closed = new AbortController();
  #timer?: NodeJS.Timeout;

  constructor(
    { streams }: EngineClients,
    name: string,
    private readonly socket: Duplex,
  ) {
    streams.modem.demuxStream(socket, this.#stdout, this.#stderr);
    const lose = (cause?: unknown): void => {
      this.#closed.abort(new Error(`${name} stopped, or the engine closed the connection to it.`, { cause }));
      socket.destroy();
    };
    socket.on("error", lose).on("end", lose).on("close", lose);
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  async run(argv: readonly string[], input: Buffer | undefined, signal: AbortSignal): Promise<RunResult> {
    clearTimeout(this.#timer);
    if (this.socket instanceof Socket) this.socket.ref();
    const mark = randomBytes(12).toString("hex");
    const output = Promise.all([readUntil(this.#stdout, mark), readUntil(this.#stderr, mark)]);
    this.socket.write(scriptFor(argv, input, mark));
    const [[stdout, code], [stderr]] = await cancellable(cancellable(output, this.#closed.signal), signal);
    return { code, stdout, stderr };
  }

  /** An idle shell must not keep this process alive, as a connection through `ssh` would. */
  rest(): void {
    if (this.socket instanceof Socket) this.socket.unref();
    else this.close();
    this.#timer = setTimeout(() => this.close(), IDLE_MS).unref();
  }

  close(): void {
    this.socket.destroy();
  }
}

/** A running container. A command that streams gets an exec of its own. A cancelled one is left to end by itself. */
export class ContainerShells implements Host {
  #idle: Shell[] = [];

  constructor(
    private readonly engine: EngineClients,
    readonly name: string,
    /** What each new shell runs first. It must print nothing. */
    private readonly prelude = "",
  ) {}

  async run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const { signal, stdin, stdout } = options;
    const input = stdin instanceof WholeInput ? stdin.bytes : undefined;
    // A shell would drop a NUL, where the engine refuses it.
    if (stdout || (stdin && !input) || argv.some((word) => word.includes("\0")))
      return new ContainerHost(this.engine, this.name).run(argv, options);

    signal.throwIfAborted();
    this.#idle = this.#idle.filter(({ isOpen }) => isOpen);
    const shell = this.#idle.pop() ?? (await this.#open(signal));
    const result = await shell.run(argv, input, signal).catch((error: unknown) => {
      shell.close();
      throw error;
    });
    shell.rest();
    this.#idle.push(shell);
    return result;
  }

  /** For a container that is about to stop or pause. */
  close(): void {
    for (const shell of this.#idle.splice(0)) shell.close();
  }

  async #open(signal: AbortSignal): Promise<Shell> {
    const { socket } = await startExec(this.engine, this.name, ["sh"], true, signal);
    socket.write(`${this.prelude}\n`);
    return new Shell(this.engine, this.name, socket);
  }
}
