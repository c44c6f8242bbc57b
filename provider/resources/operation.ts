import { setMaxListeners } from "node:events";
import { createRequire } from "node:module";
import { connect } from "node:net";
import type { Resource } from "@pulumi/pulumi";
import { codeOf, type Operation, projectAround, stacksOf } from "../engine/index.js";

type Log = typeof import("@pulumi/pulumi/log/index.js");
type Settings = typeof import("@pulumi/pulumi/runtime/settings.js");

const PROBE_MS = 500;
const ORPHAN_GRACE_MS = 5000;

/**
 * A provider outlives a killed CLI, and would go on working against the next `up`.
 * Its parent tells nothing: that is a shell, which outlives the CLI too.
 */
function abortWhenOrphaned(engineAddress: string): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const [host, port] = engineAddress.split(":");
  function probe(): void {
    const socket = connect(Number(port), host, () => socket.destroy()).unref();
    socket.on("error", (error) => {
      if (codeOf(error) !== "ECONNREFUSED") return;
      controller.abort(new Error("The Pulumi CLI has ended."));
      setTimeout(() => process.exit(1), ORPHAN_GRACE_MS);
    });
  }
  if (port) setInterval(probe, PROBE_MS).unref();
  return controller.signal;
}

/** Uses the copy of the SDK that serves this provider, which is loaded already. */
function connectLog(engineAddress: string): Log {
  const require = createRequire(process.argv[1] ?? import.meta.url);
  const settings: Settings = require("@pulumi/pulumi/runtime/settings.js");
  settings.resetOptions("", "", -1, engineAddress, "", false, "");
  return require("@pulumi/pulumi/log/index.js");
}

const engineAddress = process.argv.findLast((argument) => /^[\d.]+:\d+$/.test(argument)) ?? "";
const signal = abortWhenOrphaned(engineAddress);
const log = connectLog(engineAddress);
const projectDirectory = projectAround(process.cwd()) ?? process.cwd();

/** Runs one of Pulumi's calls, with its messages on the row of `urn`, and lets them arrive before its answer. */
export async function inOperation<T>(urn: unknown, task: (operation: Operation) => Promise<T>): Promise<T> {
  const row = typeof urn === "string" ? ({ urn: { promise: async () => urn } } as unknown as Resource) : undefined;
  let delivered: Promise<unknown> = Promise.resolve();
  let shown = "";
  function status(text: string): void {
    shown = text;
    if (!signal.aborted) delivered = log.info(text, row, undefined, true);
  }
  try {
    return await task({
      signal,
      projectDirectory,
      env: process.env,
      status,
      warn(text) {
        if (!signal.aborted) delivered = log.warn(text, row);
      },
    });
  } catch (error) {
    // Pulumi shows it with `--debug`. The resource has redacted the causes along with the message.
    if (!signal.aborted) delivered = log.debug(stacksOf(error), row);
    throw error;
  } finally {
    // Pulumi repeats a row's last status beside "created", until an empty one replaces it.
    if (shown) status("");
    await delivered;
  }
}
