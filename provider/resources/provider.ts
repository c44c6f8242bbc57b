import type { dynamic } from "@pulumi/pulumi";
import { messageOf, type Operation, PartialApplyError } from "../engine/index.js";

/** Inputs or outputs as Pulumi sends them. Keys that start with `__` are ours, and are left out of previews. */
export type Props = Record<string, unknown>;

export type Checked = Promise<dynamic.CheckResult<Props>>;
export type Diffed = Promise<DiffResult>;
export type Created = Promise<dynamic.CreateResult<Props>>;
export type Updated = Promise<dynamic.UpdateResult<Props>>;

export interface DiffResult extends dynamic.DiffResult {
  /** Why there is work, whatever the inputs say. */
  readonly reasons?: readonly string[];
}

interface ReadResult {
  readonly id?: string;
  readonly props?: Props;
  readonly inputs?: Props;
}

/** Pulumi's verbs. `check` reports bad inputs by throwing an `InputError`. */
export interface Provider {
  check(operation: Operation, olds: Props, news: Props): Checked;
  diff(operation: Operation, id: string, state: Props, news: Props): Diffed;
  create(operation: Operation, inputs: Props): Created;
  read(operation: Operation, id: string, state: Props): Promise<ReadResult>;
  update(operation: Operation, id: string, state: Props, news: Props): Updated;
  delete(operation: Operation, id: string, state: Props): Promise<void>;
  /** Inputs that an earlier release has stored, in today's form. A preview shows only what differs from that. */
  migrated?(inputs: Props): Props | Promise<Props>;
}

export type Verb = Exclude<keyof Provider, "migrated">;

/** A failure that leaves something behind. Pulumi records the resource, and the next `up` calls `update`. */
export class InitFailedError extends Error {
  readonly reasons: string[];

  constructor(
    readonly id: string,
    readonly properties: Props,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.reasons = [message];
  }
}

interface Recorded {
  readonly id: string;
  readonly outs: Props;
}

/** Gives Pulumi the state that `change` leaves, also when it fails part of the way. */
export function recording<State>(
  change: Promise<State>,
  write: (state: State) => Recorded | Promise<Recorded>,
): Promise<Recorded> {
  return change.then(write, async (error: unknown) => {
    if (!(error instanceof PartialApplyError)) throw error;
    const { id, outs } = await write(error.state);
    throw new InitFailedError(id, outs, error.message, { cause: error.cause });
  });
}

/** A resource that is new, or is about to be replaced, has no old inputs. */
export const hasAny = (props: Props): boolean => Object.keys(props).length > 0;

/** The keys that the user wrote, less the `outputs` that share the object with them. */
export function argumentsIn(props: Props, outputs: readonly string[] = []): Props {
  return Object.fromEntries(Object.entries(props).filter(([key]) => !key.startsWith("__") && !outputs.includes(key)));
}

/** `edited` means that the inputs differ from the state. That is left for the old inputs to confirm. */
export function inPlace(edited: boolean, reasons: readonly string[] = []): DiffResult {
  if (reasons.length > 0) return { changes: true, reasons };
  return edited ? {} : { changes: false };
}

/** What cannot be reached is not known to be gone, and must not wedge the stack. */
export async function keepingStateOnFailure(
  operation: Operation,
  id: string,
  state: Props,
  read: () => Promise<ReadResult>,
): Promise<ReadResult> {
  try {
    return { id, ...(await read()) };
  } catch (error) {
    operation.warn(`Not refreshed, and kept as it was: ${messageOf(error)}`);
    return { id, props: state };
  }
}
