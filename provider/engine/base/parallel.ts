import pMap from "p-map";
import { messageOf } from "./errors.js";

const REQUESTS_AT_ONCE = 16;
const MAX_ERRORS_SHOWN = 10;

export function listOfProblems(problems: readonly string[]): string {
  const rest = problems.length - MAX_ERRORS_SHOWN;
  return [...problems.slice(0, MAX_ERRORS_SHOWN), ...(rest > 0 ? [`... and ${rest} more`] : [])].join("\n");
}

/** Runs several at once. After a failure no more are started, and none is still running when it is reported. */
export async function inParallel<T>(items: readonly T[], task: (item: T) => Promise<void>): Promise<void> {
  const errors: unknown[] = [];
  const attempt = async (item: T): Promise<void> => {
    if (errors.length === 0) await task(item).catch((error: unknown) => errors.push(error));
  };
  await pMap(items, attempt, { concurrency: REQUESTS_AT_ONCE });
  if (errors.length === 1) throw errors[0];
  if (errors.length > 1) throw new AggregateError(errors, listOfProblems([...new Set(errors.map(messageOf))]));
}
