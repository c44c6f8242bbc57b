import { spawn } from "node:child_process";
import { once } from "node:events";
import { PermanentError } from "../base/errors.js";
import type { Host, RunOptions, RunResult } from "./host.js";
import { codeOfSignal, owningInput, type Refusal, RootCommand, type Shell } from "./root-command.js";
import { rootScript, SYSTEM_PATH } from "./root-script.js";

function openShell(): Shell {
  // It leads a process group, as under sshd, and sees none of the secrets in our environment.
  const child = spawn("/bin/sh", { cwd: "/", detached: true, env: { PATH: SYSTEM_PATH } });
  const { stdin, stdout, stderr } = child;
  return {
    stdin,
    stdout,
    stderr,
    ended: once(child, "close").then(([code, signal]) => code ?? codeOfSignal(signal)),
    hasExited: () => child.exitCode !== null || child.signalCode !== null,
    discard: () => {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      child.unref();
    },
  };
}

/** The machine that we run on. */
export class LocalHost implements Host {
  constructor(readonly name: string) {}

  run(argv: readonly string[], options: RunOptions): Promise<RunResult> {
    return owningInput(options, async () => {
      options.signal.throwIfAborted();
      if (process.platform !== "linux") {
        throw new PermanentError(
          `${this.name}: this machine does not run Linux, so it cannot be a node. Use the "docker" or "ssh" driver.`,
        );
      }
      const script = rootScript(argv, false);
      return new RootCommand(openShell(), script, options, {
        errorFor: (refusal) => this.#errorFor(refusal),
        stop: (stop) => this.run(stop, { signal: new AbortController().signal }),
      }).run();
    });
  }

  #errorFor({ reason, said }: Refusal): Error {
    if (reason === "no shell") return new Error(`A command could not be started on ${this.name}. ${said}`.trim());
    const fix = reason === "no sudo" ? "install sudo" : "let this user run every command with NOPASSWD in sudoers";
    return new PermanentError(`${this.name}: cannot become root on this machine (${said}). Run as root, or ${fix}.`);
  }
}
