import type { dynamic } from "@pulumi/pulumi";
import type { Operation } from "../engine/operation.js";

/** Inputs or outputs as Pulumi sends them. Keys that start with `__` are ours, and hidden from previews. */
export type Props = Record<string, unknown>;

/** Pulumi's verbs. `check` reports bad inputs by throwing an `InputError`. */
export interface Provider {
  check(operation: Operation, olds: Props, news: Props): Promise<dynamic.CheckResult<Props>>;
  diff(operation: Operation, id: string, state: Props, news: Props): Promise<dynamic.DiffResult>;
  create(operation: Operation, inputs: Props): Promise<dynamic.CreateResult<Props>>;
  read(operation: Operation, id: string, state: Props): Promise<{ id?: string; props?: Props; inputs?: Props }>;
  update(operation: Operation, id: string, state: Props, news: Props): Promise<dynamic.UpdateResult<Props>>;
  delete(operation: Operation, id: string, state: Props): Promise<void>;
}

/** A failure that leaves something behind. Pulumi records the resource, and the next `up` calls `update`. */
export class HalfMadeError extends Error {
  readonly reasons: string[];

  constructor(
    readonly id: string,
    readonly properties: Props,
    message: string,
  ) {
    super(message);
    this.reasons = [message];
  }
}

/** The keys that the user wrote, less the `outputs` that share the object with them. */
export function argumentsIn(props: Props, outputs: readonly string[] = []): Props {
  return Object.fromEntries(Object.entries(props).filter(([key]) => !key.startsWith("__") && !outputs.includes(key)));
}
