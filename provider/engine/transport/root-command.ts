// Runs one command as root in a shell, whether that is on this machine or behind SSH.
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import type { RunOptions, RunResult } from "./host.js";
import { type RootScript, stopCommand } from "./root-script.js";

/** A /bin/sh that waits for its script on the standard input. */
export interface Shell {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The exit code, once both streams have ended. */
  readonly ended: Promise<number>;
  /** Its output may still be on the way. */
  hasExited(): boolean;
  discard(): void;
}

/** Why a command never started. */
export interface Refusal {
  readonly reason: "no sudo" | "password needed" | "wrong password" | "not allowed" | "no shell";
  /** The last that the machine said. */
  readonly said: string;
}

export interface Elevation {
  readonly password?: string;
  errorFor(refusal: Refusal): Error;
  /** Runs, as root, the command that ends an abandoned one. */
  stop(argv: readonly string[]): Promise<unknown>;
}

const NOISE_KEPT = 4096;

/** As a shell reports a command that a signal has ended. */
export const codeOfSignal = (name: string): number => 128 + (constants.signals[name as NodeJS.Signals] ?? 0);

function refusalIn(noise: string): Refusal {
  const said = noise.trim().split("\n").slice(-2).join(" ").trim();
  if (/sudo: (command )?not found/.test(said)) return { reason: "no sudo", said };
  if (/password is required|authentication is required/.test(said)) return { reason: "password needed", said };
  return { reason: /sudo|not allowed to/.test(said) ? "not allowed" : "no shell", said };
}

export class RootCommand {
  readonly #noise = { stdout: "", stderr: "" };
  readonly #output: Record<"stdout" | "stderr", Buffer[]> = { stdout: [], stderr: [] };
  readonly #ready: { stdout?: RegExpExecArray; stderr?: RegExpExecArray } = {};
  #hasSentPassword = false;
  #isOver = false;
  #reject: (error: unknown) => void = () => undefined;

  constructor(
    private readonly shell: Shell,
    private readonly script: RootScript,
    private readonly options: RunOptions,
    private readonly elevation: Elevation,
  ) {}

  async run(): Promise<RunResult> {
    const { shell } = this;
    const { signal, stdin, stdout: sink } = this.options;
    const abandoned = new Promise<never>((_, reject) => {
      this.#reject = reject;
    });
    const abandon = (error: unknown): void => this.#abandon(error);
    const cancel = (): void => abandon(signal.reason);
    const resume = (): void => void shell.stdout.resume();
    const lostSink = (): void => abandon(sink?.errored ?? new Error("The reader of a command's output has closed."));
    const lostInput = (): void => {
      if (!stdin?.readableEnded) abandon(stdin?.errored ?? new Error("A command's input was cut short."));
    };

    // A command that exits before it has read its input breaks the pipe. Its exit code tells the story.
    shell.stdin.on("error", () => undefined);
    shell.stdout.on("data", (chunk: Buffer) => this.#receive("stdout", chunk));
    shell.stderr.on("data", (chunk: Buffer) => this.#receive("stderr", chunk));
    stdin?.on("close", lostInput);
    sink?.on("drain", resume).on("error", abandon).on("close", lostSink);
    signal.addEventListener("abort", cancel);
    if (signal.aborted) cancel();
    else if (stdin?.destroyed && !stdin.readableEnded) lostInput();
    else if (sink?.destroyed) lostSink();
    else shell.stdin.write(this.script.text);

    try {
      return this.#resultOf(await Promise.race([abandoned, shell.ended]));
    } finally {
      this.#isOver = true;
      signal.removeEventListener("abort", cancel);
      sink?.off("drain", resume).off("error", abandon).off("close", lostSink);
      resume();
    }
  }

  #resultOf(code: number): RunResult {
    if (!this.#ready.stdout || !this.#ready.stderr) {
      throw this.elevation.errorFor(refusalIn(this.#noise.stderr.trim() || this.#noise.stdout));
    }
    const { stdout, stderr } = this.#output;
    return { code, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
  }

  #receive(stream: "stdout" | "stderr", chunk: Buffer): void {
    if (this.#isOver) return;
    const sink = stream === "stdout" ? this.options.stdout : undefined;
    if (!this.#ready[stream]) this.#listen(stream, chunk.toString());
    else if (!sink) this.#output[stream].push(chunk);
    else if (!sink.write(chunk)) this.shell.stdout.pause();
  }

  #listen(stream: "stdout" | "stderr", text: string): void {
    const { prompt, ready, go } = this.script;
    const noise = this.#noise[stream].slice(-NOISE_KEPT) + text;
    this.#noise[stream] = noise.replaceAll(prompt, "");
    this.#ready[stream] = ready.exec(noise) ?? undefined;
    if (noise.includes(prompt)) this.#answerSudo();
    if (!this.#ready.stdout || !this.#ready.stderr) return;
    this.shell.stdin.write(go);
    if (this.options.stdin) this.options.stdin.pipe(this.shell.stdin);
    else this.shell.stdin.end();
  }

  #answerSudo(): void {
    // A second try would only bring the account nearer to being locked.
    if (this.#hasSentPassword) this.#abandon(this.elevation.errorFor({ reason: "wrong password", said: "" }));
    else this.shell.stdin.write(`${this.elevation.password}\n`);
    this.#hasSentPassword = true;
  }

  #abandon(error: unknown): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#reject(error);
    this.options.stdin?.unpipe(this.shell.stdin);
    // The ids of a command that has exited may be another's by now.
    const [, shell, command] = this.shell.hasExited() ? [] : (this.#ready.stdout ?? []);
    // Its input stays open until it has ended, or it would take half of the input for all of it.
    const stopped = shell && command ? this.elevation.stop(stopCommand(shell, command)) : Promise.resolve();
    // This is cleanup: the command's own error has been reported.
    void stopped.catch(() => undefined).then(() => this.shell.discard());
  }
}

/** Looks after `stdin` for as long as `task` runs, which includes the wait for a shell. */
export async function owningInput<T>({ stdin }: RunOptions, task: () => Promise<T>): Promise<T> {
  // `RootCommand` finds the error on the stream.
  stdin?.on("error", () => undefined);
  try {
    return await task();
  } finally {
    stdin?.destroy();
  }
}
