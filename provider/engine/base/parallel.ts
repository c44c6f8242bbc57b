import pMap from "p-map";
import { listOfProblems, messageOf } from "./errors.js";

const REQUESTS_AT_ONCE = 16;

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
