// Cuts one run of the engine short, at one of the changes that it makes to its hosts.
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PermanentError } from "../../provider/engine/base/errors.js";

export const FAULTS = ["a failure before", "a failure after", "a kill during", "a kill after"] as const;

const CHANGING = ["create", "start", "recreate", "configure", "run", "stop", "remove"];
const READERS = ["cat", "curl", "journalctl", "uname", "grep", "facts", "certificates", "--input-type=module"];
/** Long enough for a command to have begun. It goes on by itself, as it does when the CLI is killed. */
const BEGUN_MS = 300;

function onlyReads([command, first, script]: string[]) {
  // Only reads go in a batch.
  if (command === "sh") return script.startsWith("(exec ");
  if (command.endsWith("/switch-release")) return script === "done";
  return command.endsWith("/record") ? !first : READERS.includes(basename(command === "node" ? first : command));
}

/** The run gets `driver` and `signal`. `cut` then says what was cut, unless it made no more than `point` changes. */
export function faultAt(real, point: number, fault: (typeof FAULTS)[number]) {
  const killed = new AbortController();
  let changes = 0;

  async function change(what: string, act: () => Promise<unknown>) {
    killed.signal.throwIfAborted();
    if (changes++ !== point) return act();
    result.cut = `${fault} ${what}`;
    const acting = fault.endsWith("before") ? undefined : act().catch(() => undefined);
    await (fault.endsWith("during") ? Promise.race([acting, sleep(BEGUN_MS)]) : acting);
    const error = new PermanentError(result.cut);
    if (fault.startsWith("a kill")) killed.abort(error);
    await acting;
    throw error;
  }

  function host(name: string) {
    const run = (argv, options) => real.host(name).run(argv, options);
    return {
      name,
      run: (argv, options) =>
        onlyReads(argv) ? run(argv, options) : change(`${argv.join(" ")} on ${name}`, () => run(argv, options)),
    };
  }

  /** The driver, or one of its capabilities. */
  function faulty(target: object) {
    function member(key: string) {
      if (key === "host") return host;
      if (typeof target[key] === "object") return faulty(target[key]);
      const own = typeof target[key] === "function" ? target[key].bind(target) : target[key];
      return own && CHANGING.includes(key) ? (...args) => change(key, () => own(...args)) : own;
    }
    return new Proxy({}, { get: (_, key: string) => member(key) });
  }

  const result = { driver: faulty(real), signal: killed.signal, cut: "" };
  return result;
}
