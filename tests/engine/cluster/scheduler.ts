// Takes the effects of steps that run side by side one at a time, in a given order, and can cut them short.
import { PermanentError } from "../../../provider/engine/base/errors.js";

/**
 * A kill ends every step at once. A failure ends one, and the others that have begun go on to their end.
 * After a transient failure, `converge` tries again by itself.
 */
export type Fault = "kill" | "failure" | "transient failure";

export const INJECTED = "the fault that the test injected";

export interface Schedule {
  /** Which of the waiting steps has the next effect: each number in turn. */
  order?: number[];
  /** How many effects come before the fault. */
  cutAfter?: number;
  fault?: Fault;
}

export class Scheduler {
  wasCut = false;
  /** What an effect or `watch` has thrown. It ends the run, so that no retry can hide it. */
  violation;
  #kill = new AbortController();
  #waiting = [];
  #effects = 0;
  #isAwake = false;

  /** `watch` runs after every effect. */
  constructor(
    private schedule: Schedule,
    private watch: (name: string) => void,
  ) {}

  get signal() {
    return this.#kill.signal;
  }

  /** `effects` yields wherever it can be cut short. So can the moment between its last effect and its answer. */
  async run(name: string, effects: () => Iterable<void> | undefined) {
    function* turns() {
      yield* effects() ?? [];
      yield;
    }
    this.signal.throwIfAborted();
    await new Promise((resolve, reject) => {
      this.#waiting.push({ name, turns: turns(), resolve, reject });
      this.#wake();
    });
  }

  /** By then every step that can start has, since the loop waits for nothing but the model. */
  #wake() {
    if (this.#isAwake || this.#waiting.length === 0) return;
    this.#isAwake = true;
    setImmediate(() => {
      this.#isAwake = false;
      try {
        this.#advance();
      } catch (error) {
        this.violation = error;
        this.#endAll(error);
      }
      this.#wake();
    });
  }

  /** Goes on until a step ends, which may let others start. */
  #advance() {
    const { order = [0], cutAfter, fault = "kill" } = this.schedule;
    for (;;) {
      const index = order[++this.#effects % order.length] % this.#waiting.length;
      const { name, turns, resolve, reject } = this.#waiting[index];
      if (this.#effects - 1 === cutAfter) {
        this.wasCut = true;
        if (fault === "kill") return this.#endAll(new Error(INJECTED));
        this.#waiting.splice(index, 1);
        return reject(fault === "failure" ? new PermanentError(INJECTED) : new Error(INJECTED));
      }
      const { done } = turns.next();
      this.watch(name);
      if (!done) continue;
      this.#waiting.splice(index, 1);
      return resolve();
    }
  }

  #endAll(reason: unknown) {
    this.#kill.abort(reason);
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
  }
}
