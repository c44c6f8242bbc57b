// Times a command, and notes what the engine's machine did meanwhile.
import { type Machine, profileBetween } from "./machine.js";
import { probe } from "./probe.js";
import type { Results } from "./results.js";

export interface Timing {
  readonly start: number;
  readonly end: number;
  readonly seconds: number;
}

export class Clock {
  constructor(
    private readonly machine: Machine,
    private readonly results: Results,
  ) {}

  async time(measure: string, task: () => Promise<unknown>): Promise<Timing> {
    const before = await this.machine.read();
    const start = Date.now();
    await task();
    const end = Date.now();
    const after = await this.machine.read();
    const seconds = (end - start) / 1000;
    this.results.add(`${measure}, s`, seconds);
    this.results.addProfile(`${measure}, s`, after.idle - before.idle, profileBetween(before, after));
    return { start, end, seconds };
  }

  /** From the start of `command` until the cluster is usable. The probe's pods are removed off the clock. */
  async timeToUsable(
    measure: string,
    kubeconfig: string,
    command: () => Promise<unknown>,
    node?: string,
  ): Promise<Timing & { returned: number }> {
    let [returned, clear] = [0, async (): Promise<unknown> => undefined];
    const timing = await this.time(measure, async () => {
      await command();
      returned = Date.now();
      clear = await probe(kubeconfig, node);
    });
    await clear();
    return { ...timing, returned };
  }
}
