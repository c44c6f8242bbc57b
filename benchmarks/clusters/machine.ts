// What the engine's machine does with its processors, read from /proc in a container that sees every process.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { findEngine } from "../../provider/engine/drivers/docker/engine.js";
import { pullImage } from "../../provider/engine/drivers/docker/pull.js";
import { resolveSources } from "../../provider/engine/spec/sources.js";
import { quietOperation } from "../../tests/support/operation.js";

const IMAGE = "busybox:latest";
const TICKS_PER_SECOND = 100;
const END = "end";

interface Process {
  readonly name: string;
  readonly parent: string;
  readonly own: number;
  /** Of the children that have ended. */
  readonly children: number;
}

export interface Reading {
  /** The mean over the processors. */
  readonly idle: number;
  readonly processes: ReadonlyMap<string, Process>;
}

/** `lines` are those of /proc/stat and of each /proc/PID/stat. */
function readingOf(lines: readonly string[]): Reading {
  const seconds = (fields: string[], first: number): number =>
    (Number(fields[first]) + Number(fields[first + 1])) / TICKS_PER_SECOND;
  const processors = lines.filter((line) => /^cpu\d/.test(line)).map((line) => seconds(line.split(" "), 4));
  const processes = new Map<string, Process>();
  for (const line of lines) {
    const [, pid, name = "", rest = ""] = /^(\d+) \((.*)\) (.*)/.exec(line) ?? [];
    const fields = rest.split(" ");
    if (pid)
      processes.set(pid, { name, parent: fields[1] ?? "", own: seconds(fields, 11), children: seconds(fields, 13) });
  }
  return { idle: processors.reduce((a, b) => a + b) / processors.length, processes };
}

/** CPU-seconds by program, the largest first. A process that has ended counts among its parent's children. */
export function profileBetween({ processes: before }: Reading, { processes: after }: Reading): [string, number][] {
  const totals = new Map<string, number>();
  const add = (name: string, seconds: number): unknown => totals.set(name, (totals.get(name) ?? 0) + seconds);
  for (const [pid, { name, own, children }] of after) {
    add(name, own - (before.get(pid)?.own ?? 0));
    add(`children of ${name}`, children - (before.get(pid)?.children ?? 0));
  }
  // Such a parent is also given the time from before the first reading.
  for (const [pid, ended] of before) {
    if (after.has(pid)) continue;
    let { parent } = ended;
    while (before.has(parent) && !after.has(parent)) parent = before.get(parent)?.parent ?? "";
    add(`children of ${after.get(parent)?.name}`, -ended.own - ended.children);
  }
  return [...totals].filter(([, seconds]) => seconds >= 0.2).sort(([, a], [, b]) => b - a);
}

export interface Machine {
  read(): Promise<Reading>;
  close(): void;
}

/** The container stays, so that a reading costs next to nothing. */
export async function watchMachine(): Promise<Machine> {
  const operation = quietOperation({ env: process.env, signal: AbortSignal.timeout(300_000) });
  const [engine, sources] = await Promise.all([findEngine(process.env), resolveSources({}, operation)]);
  await pullImage(engine, IMAGE, "sources.images", { sources, timeoutSeconds: 300 }, operation);
  const flags = ["--rm", "--interactive", "--pid=host", "--network=none"];
  const shell = spawn("docker", ["run", ...flags, IMAGE, "sh"], { stdio: ["pipe", "pipe", "inherit"] });
  const output = createInterface({ input: shell.stdout })[Symbol.asyncIterator]();
  return {
    async read() {
      shell.stdin.write(`cat /proc/stat /proc/[0-9]*/stat 2>/dev/null; echo ${END}\n`);
      const lines: string[] = [];
      for (let next = await output.next(); next.value !== END; next = await output.next()) {
        if (next.done) throw new Error("The container that reads /proc has ended.");
        lines.push(next.value);
      }
      return readingOf(lines);
    },
    close: () => void shell.stdin.end(),
  };
}
