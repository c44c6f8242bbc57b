import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readlinkSync } from "node:fs";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { waitFor } from "../../../provider/engine/base/waiting.js";
import type { Host } from "../../../provider/engine/transport/host.js";
import { hasEnded, startDaemon } from "../../support/daemon.js";
import { waitOptions } from "../../support/waiting.js";

const KINDS = { net: "net", mount: "mnt", uts: "uts", pid: "pid_for_children" };

/** Runs `argv` as the first process of new namespaces. */
export async function startIsolated(argv: string[], logFile: string, env: NodeJS.ProcessEnv) {
  const flags = [...Object.keys(KINDS).map((kind) => `--${kind}`), "--mount-proc", "--kill-child"];
  const holder = startDaemon(["unshare", ...flags, ...argv], logFile, env, "SIGKILL");
  await waitFor("new namespaces", waitOptions(), async () => {
    const [own, theirs] = ["self", holder.pid].map((pid) => readlinkSync(`/proc/${pid}/ns/pid_for_children`));
    return own === theirs ? "they are not made yet" : undefined;
  });
  return holder;
}

/** Returns when every process in the namespaces has ended: the holder waits for the first, and that for the rest. */
export async function killIsolated(holder: ChildProcess | undefined) {
  if (!holder || hasEnded(holder)) return;
  process.kill(Number.parseInt(readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, "utf8"), 10), "SIGKILL");
  await once(holder, "exit");
}

export const entering = ({ pid }: ChildProcess, kinds = Object.keys(KINDS)) => [
  "nsenter",
  ...kinds.map((kind) => `--${kind}=/proc/${pid}/ns/${KINDS[kind]}`),
  "--",
];

export function isolatedHost(name: string, holder: () => ChildProcess | undefined, env: NodeJS.ProcessEnv): Host {
  return {
    name,
    async run(argv, { signal, stdin, stdout: sink }) {
      signal.throwIfAborted();
      const current = holder();
      if (!current || hasEnded(current)) throw new Error(`${name} is not running`);
      const [command, ...args] = [...entering(current), ...argv];
      const child = spawn(command, args, { env, signal });
      child.stdin.on("error", () => undefined);
      if (stdin) stdin.pipe(child.stdin);
      else child.stdin.end();
      const [stdout, stderr, [code]] = await Promise.all([
        sink ? pipeline(child.stdout, sink, { end: false }).then(() => "") : text(child.stdout),
        text(child.stderr),
        once(child, "close"),
      ]);
      return { code: code ?? 137, stdout, stderr };
    },
  };
}
