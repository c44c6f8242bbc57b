// One `Addon`, whose providers are called as Pulumi calls them. It is much quicker than the CLI.
import { isDeepStrictEqual } from "node:util";
import { HalfMadeError } from "../../provider/resources/provider.js";
import { provider as addons } from "../../provider/resources/providers/addon.js";
import { provider as identities } from "../../provider/resources/providers/addon-identity.js";
import { forgetUnrecorded } from "../../provider/resources/unrecorded.js";
import { quietOperation } from "./operation.js";

const SECRET = "4dabf18193072939515e22adb298388d";

/** What a provider gets back of what it has returned. */
export const overTheWire = (value: unknown) =>
  JSON.parse(JSON.stringify(value), (_, each) => (each?.[SECRET] ? each.value : each));

export class AddonResource {
  readonly warnings: string[] = [];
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
    return quietOperation({ signal: this.#cli.signal, warn: (text) => this.warnings.push(text), ...this.fields });
  }

  async #step(provider, operation, slot: "identity" | "addon", news: object) {
    let old = this[slot];
    let inputs = overTheWire((await provider.check(operation, old?.inputs ?? {}, overTheWire(news))).inputs);
    const diff = old && (await provider.diff(operation, old.id, old.outs, inputs));
    const replaces = diff?.replaces?.length > 0;
    if (replaces) {
      inputs = overTheWire((await provider.check(operation, {}, overTheWire(news))).inputs);
      await provider.delete(operation, old.id, old.outs);
      old = this[slot] = undefined;
    }
    if (old && !(diff.changes ?? !isDeepStrictEqual(old.inputs, inputs))) {
      this[slot] = { ...old, inputs };
      return "same";
    }
    const record = ({ id = old.id, outs }) => {
      operation.signal.throwIfAborted();
      this[slot] = { id, inputs, outs: overTheWire(outs) };
    };
    const work = old ? provider.update(operation, old.id, old.outs, inputs) : provider.create(operation, inputs);
    await work.then(record, (error) => {
      if (error instanceof HalfMadeError) record({ id: error.id, outs: error.properties });
      throw error;
    });
    return replaces ? "replace" : old ? "update" : "create";
  }

  /** Returns what was done to the addon. */
  async up(args, more = {}) {
    const operation = this.#begin();
    const __owner = { id: this.name, stack: "test", name: this.name };
    const { kubeconfig, context, skipAwait } = args;
    const wayIn = { kubeconfig, context, __owner, __waiting: { skipAwait }, __stackId: "0123456789ab" };
    await this.#step(identities, operation, "identity", wayIn);
    const { __pins } = this.identity.outs;
    const news = { ...args, ...more, __owner, __pins, __secrets: [], __channel: this.name };
    const done = await this.#step(addons, operation, "addon", news);
    forgetUnrecorded(__pins.ownerId);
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
