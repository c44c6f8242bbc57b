// One `Addon`, whose providers are called as Pulumi calls them. It is much quicker than the CLI.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { cacheDirectory } from "../../provider/engine/index.js";
import { announce } from "../../provider/resources/program-addons.js";
import { InitFailedError } from "../../provider/resources/provider.js";
import { provider as addons } from "../../provider/resources/providers/addon.js";
import { provider as identities } from "../../provider/resources/providers/addon-identity.js";
import { forgetProgress } from "../../provider/resources/unrecorded.js";
import { quietOperation } from "./operation.js";

const SECRET = "4dabf18193072939515e22adb298388d";

/** What a provider gets back of what it has returned. */
export const overTheWire = (value: unknown) =>
  JSON.parse(JSON.stringify(value), (_, each) => (each?.[SECRET] ? each.value : each));

export class AddonResource {
  readonly warnings: string[] = [];
  readonly statuses: string[] = [];
  stackId = "0123456789ab";
  /** What Pulumi has recorded. */
  identity;
  addon;
  #cli = new AbortController();

  constructor(
    readonly name: string,
    readonly fields = {},
  ) {}

  /** Ends the run as a killed CLI does: the provider stops, and nothing more is recorded. */
  kill() {
    this.#cli.abort(new Error("killed"));
  }

  #begin() {
    this.#cli = new AbortController();
    const [warn, status] = [this.warnings, this.statuses].map((lines) => (text) => lines.push(text));
    return quietOperation({ signal: this.#cli.signal, warn, status, ...this.fields });
  }

  async #plan(provider, operation, old, news: object) {
    const inputs = overTheWire((await provider.check(operation, old?.inputs ?? {}, overTheWire(news))).inputs);
    if (!old) return { step: "create", inputs };
    const { replaces = [], changes } = await provider.diff(operation, old.id, old.outs, inputs);
    if (replaces.length === 0)
      return { step: (changes ?? !isDeepStrictEqual(old.inputs, inputs)) ? "update" : "same", inputs };
    return { step: "replace", inputs: (await this.#plan(provider, operation, undefined, news)).inputs };
  }

  async #step(provider, operation, slot: "identity" | "addon", news: object) {
    let old = this[slot];
    const { step, inputs } = await this.#plan(provider, operation, old, news);
    if (step === "same") {
      this[slot] = { ...old, inputs };
      return step;
    }
    if (step === "replace") {
      await provider.delete(operation, old.id, old.outs);
      old = this[slot] = undefined;
    }
    const record = ({ id = old.id, outs }) => {
      operation.signal.throwIfAborted();
      this[slot] = { id, inputs, outs: overTheWire(outs) };
    };
    const work = old ? provider.update(operation, old.id, old.outs, inputs) : provider.create(operation, inputs);
    await work.then(record, (error) => {
      if (error instanceof InitFailedError) record({ id: error.id, outs: error.properties });
      throw error;
    });
    return step;
  }

  /** What the constructor sends. */
  given(args, more = {}) {
    const __owner = { id: this.name, stack: "test", name: this.name };
    return { ...args, __owner, __pins: this.identity?.outs.__pins, __secrets: [], __channel: this.name, ...more };
  }

  /** Returns what would be done to the addon, and the inputs that would be shown. */
  plan(args, more = {}) {
    return this.#plan(addons, this.#begin(), this.addon, this.given(args, { __isPreview: true, ...more }));
  }

  /** Returns what was done to the addon. */
  async up(args, more = {}) {
    const operation = this.#begin();
    const { kubeconfig, context, skipAwait, __owner } = this.given(args);
    const wayIn = { kubeconfig, context, __owner, __waiting: { skipAwait }, __stackId: this.stackId };
    await this.#step(identities, operation, "identity", wayIn);
    const done = await this.#step(addons, operation, "addon", this.given(args, more));
    forgetProgress(this.identity.id);
    return done;
  }

  async destroy() {
    const operation = this.#begin();
    for (const [provider, slot] of [
      [addons, "addon"],
      [identities, "identity"],
    ]) {
      if (this[slot]) await provider.delete(operation, this[slot].id, this[slot].outs);
      operation.signal.throwIfAborted();
      this[slot] = undefined;
    }
  }
}

let runs = 0;

/** One run of a program in which each addon waits for the one before. Returns the result of each. */
export async function runProgram(verb: "plan" | "up", ...program: [AddonResource, args: object][]) {
  const __channel = `test-${process.pid}-${runs++}`;
  for (const [addon, args] of program) announce(__channel, __channel, addon.name)(addon.given(args, { __channel }));
  try {
    const results = [];
    for (const [addon, args] of program) results.push(await addon[verb](args, { __channel }));
    return results;
  } finally {
    rmSync(join(cacheDirectory(process.env), "programs", __channel), { force: true });
  }
}
