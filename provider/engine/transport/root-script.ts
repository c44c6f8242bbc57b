// What a fresh /bin/sh is told, so that it becomes a command that runs as root.
import { randomBytes } from "node:crypto";
import { PermanentError } from "../base/errors.js";
import { commandLine, quoted } from "../base/shell-quoting.js";

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** A script, and the words by which its progress is followed. */
export interface RootScript {
  readonly text: string;
  /** Shows on the standard error when sudo waits for a password. */
  readonly prompt: string;
  /** Shows on both streams once we are root, with two process ids. All before it is noise. */
  readonly ready: RegExp;
  /** The answer to `ready`. Without it the command never starts, and all after it is the command's input. */
  readonly go: string;
}

export function rootScript(argv: readonly string[], hasPassword: boolean): RootScript {
  if (argv.some((word) => word.includes("\0"))) throw new PermanentError("An argument cannot hold a NUL character.");
  const nonce = randomBytes(8).toString("hex");
  const prompt = `password-${nonce}`;
  const asRoot = [
    `HOME=~root; export HOME PATH=${SYSTEM_PATH} LC_ALL=C.UTF-8; unset LANGUAGE; umask 022; cd /`,
    // sudo drops it, and the firewall lets in the address that it names.
    'export SSH_CONNECTION="$1"; shift',
    `echo ${nonce} $0 $$; echo ${nonce} $0 $$ >&2`,
    'read -r answer && [ "$answer" = go ] && exec "$@"',
  ].join("; ");
  // It is one compound command, so the shell has read all of it before anything else reads the input.
  const text = `{
    export PATH="$PATH:${SYSTEM_PATH}" LC_ALL=C
    set -- /bin/sh -c ${quoted(asRoot)} $$ "$SSH_CONNECTION" ${commandLine(argv)}
    [ "$(id -u)" = 0 ] || set -- sudo ${hasPassword ? `-S -p ${prompt}` : "-n"} -- "$@"
    exec "$@"
  }\n`;
  return { text, prompt, ready: new RegExp(`${nonce} (\\d+) (\\d+)\\n`), go: "go\n" };
}

/** Ends a command and its children, by force after five seconds. Either of its ids may lead their group. */
export function stopCommand(shell: string, command: string): string[] {
  const all = `-${shell} -${command} ${command}`;
  const wait = `for _ in $(seq 50); do kill -0 ${command} || exit 0; sleep 0.1; done`;
  return ["sh", "-c", `kill -s TERM -- ${all}; ${wait}; kill -s KILL -- ${all}`];
}
