import type { HostKeyPins } from "../../spec/machine.js";
import type { SshAccess } from "../../spec/ssh.js";
import type { Host, RunOptions, RunResult } from "../host.js";
import { owningInput } from "../root-command.js";
import { Connection, NotSentError } from "./connection.js";
import { type Environment, routeTo } from "./route.js";

/** A machine that is reached by SSH. It connects at the first command, and again after a loss. */
export class SshHost implements Host {
  #connection?: Connection;

  constructor(
    readonly name: string,
    private readonly access: SshAccess,
    private readonly pins: HostKeyPins,
    private readonly environment: Environment,
  ) {}

  run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    const attempt = async (): Promise<RunResult> => {
      options.signal.throwIfAborted();
      return this.#connected().run(argv, options);
    };
    // A connection that died while it was idle shows it only when it is next used.
    return owningInput(options, () =>
      attempt().catch((error: unknown) => (error instanceof NotSentError ? attempt() : Promise.reject(error))),
    );
  }

  /** Where ssh_config leads. It makes no connection. */
  location(): { hostName: string; isJumped: boolean } {
    const { jumps, target } = routeTo(this.name, this.access, this.environment);
    return { hostName: target.hostName, isJumped: jumps.length > 0 };
  }

  /** Commands that are running may finish. A later one connects again. */
  close(): void {
    this.#connection?.retire();
  }

  #connected(): Connection {
    if (!this.#connection?.isUsable) {
      const route = routeTo(this.name, this.access, this.environment);
      this.#connection = new Connection(route, this.pins, this.environment);
    }
    return this.#connection;
  }
}
