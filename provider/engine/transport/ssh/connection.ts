// One connection to a machine, from its first login to its end.
import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import type { Client } from "ssh2";
import { messageOf } from "../../base/errors.js";
import { cancellable, withDeadline } from "../../base/waiting.js";
import type { HostKeyPins } from "../../spec/machine.js";
import type { RunOptions, RunResult } from "../host.js";
import { RootCommand, type Shell } from "../root-command.js";
import { rootScript } from "../root-script.js";
import { openShell } from "./channel-shell.js";
import { dial, tunnel } from "./dial.js";
import { refusalError, refused } from "./errors.js";
import { type Login, logIn } from "./login.js";
import type { Environment, Hop, Route } from "./route.js";

// sshd allows ten. The others are for the commands that end cancelled ones.
const COMMANDS_AT_ONCE = 8;
const STOPS_AT_ONCE = 2;
const STOP_SECONDS = 15;
const FIRST_COMMAND_SECONDS = 60;
const REFUSED_SESSIONS = 10;
const KEEPALIVE_MS = 15_000;
const SILENT_ROUNDS = 4;
const IDLE_MS = 60_000;

/** The connection was lost before the command was sent, so another may take it. */
export class NotSentError extends Error {}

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

export class Connection {
  readonly #lost = new AbortController();
  readonly #commands = pLimit(COMMANDS_AT_ONCE);
  readonly #stops = pLimit(STOPS_AT_ONCE);
  readonly #logins: Login[] = [];
  readonly #ready: Promise<Client>;
  #socket?: Socket;
  #idleTimer?: NodeJS.Timeout;
  #users = 0;
  #shells = 0;
  #isReady = false;
  #isRetired = false;

  constructor(
    private readonly route: Route,
    private readonly pins: HostKeyPins,
    private readonly environment: Environment,
  ) {
    setMaxListeners(0, this.#lost.signal);
    this.#ready = this.#open();
    this.#ready.catch((error: unknown) => this.#end(error));
  }

  get isUsable(): boolean {
    return !this.#lost.signal.aborted && !this.#isRetired;
  }

  run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    return this.#using(async () => {
      const client = await cancellable(this.#ready, options.signal);
      return this.#execute(client, this.#commands, argv, options);
    });
  }

  /** Closes it as soon as no command is running or being ended. */
  retire(): void {
    this.#isRetired = true;
    if (this.#users === 0) this.#close();
  }

  async #open(): Promise<Client> {
    const { jumps, target } = this.route;
    for (const hop of jumps) await this.#logIn(hop);
    const login = await this.#logIn(target);
    const stopWatching = keepAlive(login, KEEPALIVE_MS, () => this.#drop("it stopped answering"));
    this.#lost.signal.addEventListener("abort", stopWatching);
    // One command goes first: many at once, with a wrong password for sudo, could lock the account.
    const late = `${target.title} let us in, but ran no command. Check that its shell's start-up files ask for no input.`;
    await withDeadline(this.#lost.signal, FIRST_COMMAND_SECONDS, late, (signal) =>
      this.#execute(login.client, this.#commands, ["true"], { signal }),
    );
    this.#isReady = true;
    return login.client;
  }

  async #logIn(hop: Hop): Promise<Login> {
    const index = this.#logins.length - 1;
    const [before, jump] = [this.#logins[index], this.route.jumps[index]];
    const open = async (signal: AbortSignal): Promise<Duplex> => {
      if (before && jump) return tunnel(hop, jump, before.client, signal);
      this.#socket = await dial(hop, signal);
      return this.#socket;
    };
    const login = await logIn(hop, open, this.pins, this.environment, this.#lost.signal);
    const closed = (): void => this.#drop("it was closed");
    login.client.on("error", (error) => this.#drop(error.message));
    login.client.on("end", closed).on("close", closed);
    this.#logins.push(login);
    this.#lost.signal.throwIfAborted();
    return login;
  }

  async #execute(
    client: Client,
    limit: LimitFunction,
    argv: readonly string[],
    options: RunOptions,
  ): Promise<RunResult> {
    const { target } = this.route;
    const password = target.access.password || undefined;
    const script = rootScript(argv, password !== undefined);
    const shell = await this.#shell(client, limit, options.signal);
    return new RootCommand(shell, script, options, {
      password,
      errorFor: (refusal) => refusalError(target, refusal),
      stop: (stop) =>
        this.#using(() =>
          this.#execute(client, this.#stops, stop, { signal: AbortSignal.timeout(STOP_SECONDS * 1000) }),
        ),
    }).run();
  }

  async #shell(client: Client, limit: LimitFunction, signal: AbortSignal): Promise<Shell> {
    const opening = new Promise<Shell>((resolve, reject) => {
      limit(async () => {
        signal.throwIfAborted();
        const shell = await this.#openSession(client, signal);
        resolve(shell);
        // The server counts a session until it has closed, even when nobody waits for it.
        await shell.ended;
      }).catch(reject);
    });
    try {
      return await cancellable(opening, signal);
    } catch (error) {
      // Cleanup, in case the session opens after the command was cancelled.
      opening.then((shell) => shell.discard()).catch(() => undefined);
      throw error;
    }
  }

  /** A server that allows fewer sessions, or has not yet freed one, refuses before anything has run. */
  async #openSession(client: Client, signal: AbortSignal): Promise<Shell> {
    const lost = this.#lost.signal;
    for (let refusals = 0; ; refusals = this.#shells > 0 ? 0 : refusals + 1) {
      try {
        const shell = await openShell(client, lost);
        const closed = (): number => this.#shells--;
        this.#shells++;
        shell.ended.then(closed, closed);
        return shell;
      } catch (error) {
        if (lost.aborted) throw new NotSentError(messageOf(lost.reason), { cause: lost.reason });
        if (refusals >= REFUSED_SESSIONS) throw refused(this.route.target, "it allows no session");
        if (!(error instanceof Error && "reason" in error)) this.#drop(messageOf(error));
      }
      await sleep(50, undefined, { signal });
    }
  }

  /** Only a connection in use keeps the process alive. */
  async #using<T>(task: () => Promise<T>): Promise<T> {
    this.#users++;
    clearTimeout(this.#idleTimer);
    this.#socket?.ref();
    try {
      return await task();
    } finally {
      if (--this.#users === 0) this.#rest();
    }
  }

  #rest(): void {
    this.#socket?.unref();
    if (!this.isUsable || !this.#isReady) this.#close();
    else this.#idleTimer = setTimeout(() => this.#close(), IDLE_MS).unref();
  }

  #close(): void {
    if (!this.#lost.signal.aborted) this.#logins.at(-1)?.client.end();
    this.#drop("it was closed");
  }

  #drop(why: string): void {
    this.#end(new Error(`The connection to ${this.route.target.title} was lost: ${why}.`));
  }

  #end(reason: unknown): void {
    clearTimeout(this.#idleTimer);
    this.#lost.abort(reason);
    this.#socket?.destroy();
  }
}
