/** A failure that trying again cannot heal. */
export class PermanentError extends Error {}

/** A request that is wrong or ambiguous in itself. The command line exits with 2 for it. */
export class UsageError extends PermanentError {}

/** Inputs that cannot be used. Each problem is a sentence that starts with the property's name. */
export class InputError extends PermanentError {
  constructor(readonly problems: readonly string[]) {
    super(problems.join("\n"));
  }
}

/** What went wrong, with the system's reason when a library has wrapped it in a vaguer one. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === "") return error.errors.map(messageOf).join("; ");
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause instanceof Error ? messageOf(error.cause) : "";
  return (error.message.includes(cause) ? error.message : `${error.message}: ${cause}`).trim();
}

/** The system's code for a failure, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : codeOf(error.cause);
}
