// Talks QMP to the QEMU that runs in a folder. Its socket is the only proof that it runs: a pid may be another's by now.
import { once } from "node:events";
import { mkdtemp, rm, symlink } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../../base/errors.js";
import { FILES } from "./records.js";

/** macOS allows 104 bytes with the final zero, and Linux 108. */
const MAX_SOCKET_PATH = 103;
const ANSWER_SECONDS = 60;
/** QEMU serves one client at a time. With its queue full, macOS refuses just as if QEMU had died. */
const REFUSALS_TO_BELIEVE = 5;

export class MonitorError extends Error {}

interface Message {
  readonly return?: unknown;
  readonly error?: { readonly desc: string };
}

async function withShortPath<T>(folder: string, use: (path: string) => Promise<T>): Promise<T> {
  const path = join(folder, FILES.monitor);
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH) return use(path);
  // TMPDIR can be too long itself.
  const shortcut = await mkdtemp("/tmp/localcluster-");
  try {
    await symlink(path, join(shortcut, FILES.monitor));
    return await use(join(shortcut, FILES.monitor));
  } finally {
    await rm(shortcut, { recursive: true });
  }
}

async function reach(path: string, signal: AbortSignal): Promise<Socket | undefined> {
  for (let refusals = 0; refusals < REFUSALS_TO_BELIEVE; await sleep(50, undefined, { signal })) {
    const socket = connect({ path, signal });
    try {
      await once(socket, "connect");
      return socket;
    } catch (error) {
      if (codeOf(error) === "ENOENT") break;
      if (codeOf(error) === "ECONNREFUSED") refusals++;
      else if (codeOf(error) !== "EAGAIN") throw error;
    }
  }
  return undefined;
}

async function* messagesFrom(socket: Socket): AsyncIterable<Message> {
  let unfinished = "";
  for await (const chunk of socket.setEncoding("utf8")) {
    const lines = `${unfinished}${chunk}`.split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line) as Message;
  }
}

async function converse(socket: Socket, request: object): Promise<unknown> {
  const unsent = [{ execute: "qmp_capabilities" }, request];
  for await (const message of messagesFrom(socket)) {
    if ("event" in message) continue;
    if (message.error) throw new MonitorError(`QEMU answered: ${message.error.desc}`);
    const next = unsent.shift();
    if (!next) return message.return;
    socket.write(`${JSON.stringify(next)}\n`);
  }
  return undefined;
}

async function exchange(folder: string, request: object): Promise<unknown> {
  const signal = AbortSignal.timeout(ANSWER_SECONDS * 1000);
  try {
    return await withShortPath(folder, async (path) => {
      const socket = await reach(path, signal);
      return socket && converse(socket, request);
    });
  } catch (error) {
    // It ended while we spoke.
    if (["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "")) return undefined;
    if (!signal.aborted) throw error;
    const pidFile = join(folder, FILES.pid);
    throw new Error(
      `QEMU has not answered for ${ANSWER_SECONDS} s. If it hangs, end the process that ${pidFile} names.`,
    );
  }
}

const lastInLine = new Map<string, Promise<unknown>>();

/** The answer to one command, or nothing when no QEMU runs there. */
export function tell(folder: string, execute: string, args: object = {}): Promise<unknown> {
  const send = (): Promise<unknown> => exchange(folder, { execute, arguments: args });
  const answer = (lastInLine.get(folder) ?? Promise.resolve()).then(send, send);
  lastInLine.set(folder, answer);
  return answer;
}
