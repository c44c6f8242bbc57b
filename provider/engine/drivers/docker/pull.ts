// Brings an image to the engine.
import { createInterface } from "node:readline";
import pRetry from "p-retry";
import { archiveOf } from "../../base/archive.js";
import { causeOf, messageOf, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import type { Sources } from "../../base/outbound.js";
import { TimeoutError, withHardTimeout } from "../../base/waiting.js";
import { downloadImage } from "../../sources/images.js";
import { type Engine, engineStatus, inspectImage } from "./engine.js";

/** A call that has begun reports its failure inside a successful response. */
async function follow(progress: NodeJS.ReadableStream): Promise<void> {
  for await (const line of createInterface({ input: progress })) {
    const { error, errorDetail } = JSON.parse(line || "{}") as { error?: string; errorDetail?: { message?: string } };
    if (errorDetail || error) throw new Error(errorDetail?.message ?? error);
  }
}

export async function pullImage(
  engine: Engine,
  image: string,
  property: string,
  { sources, timeoutSeconds }: { sources: Sources; timeoutSeconds: number },
  operation: Operation,
): Promise<void> {
  const { architecture, streams } = engine;
  const { signal, outbound } = operation;
  if ((await inspectImage(engine, image))?.Architecture === architecture) return;
  operation.status(`pulling ${image}`);
  const following = (call: (abortSignal: AbortSignal) => Promise<NodeJS.ReadableStream>): Promise<void> =>
    withHardTimeout(`Pulling ${image}`, { signal, timeoutSeconds }, async (limited) => follow(await call(limited)));
  const byEngine = (): Promise<void> =>
    pRetry(() => following((abortSignal) => streams.pull(image, { platform: `linux/${architecture}`, abortSignal })), {
      signal,
      retries: 2,
      shouldRetry: ({ error }) => engineStatus(error) !== 404 && !(error instanceof TimeoutError),
    });
  async function byUs(): Promise<void> {
    const archive = archiveOf(await downloadImage(image, { architecture, sources }, operation));
    await following((abortSignal) => streams.loadImage(archive, { quiet: true, abortSignal }));
  }

  // The engine knows nothing of the cluster's proxy, authorities or bundle, but may have logins that we lack.
  const ways = outbound?.bundle
    ? [byUs]
    : outbound?.proxy || outbound?.authorities
      ? [byUs, byEngine]
      : [byEngine, byUs];
  const failures: unknown[] = [];
  for (const way of ways) {
    try {
      return await way();
    } catch (error) {
      signal.throwIfAborted();
      failures.push(error);
    }
  }
  const advice = `Check the engine's connection, or set ${property} to an image that it can pull.`;
  const message = `The engine could not pull ${image}: ${messageOf(failures[0])}\n${advice}`;
  throw new PermanentError(message, { cause: causeOf(failures, message) });
}
