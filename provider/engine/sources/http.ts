import pRetry from "p-retry";
import type { Response } from "undici";
import { InputError, messageOf, PermanentError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import { type Item, itemAt, nameOfUrl } from "./bundle/item.js";
import { readFromBundle } from "./bundle/read.js";
import { recordingBody } from "./bundle/recording.js";
import { dispatcherFor, explainFailure, proxyFor, proxyLoginError, RouteError } from "./route.js";

const STALL_SECONDS = 60;
const RETRIES = 3;
const REDIRECTS = 20;

class HttpError extends Error {
  constructor(readonly response: Response) {
    super(`the server answered ${response.status} ${response.statusText}`.trim());
  }
}

/** A download that failed after all its retries. */
export class DownloadError extends PermanentError {
  /** The server's error response, when it answered at all. */
  readonly response?: Response;

  constructor(url: string, cause: unknown) {
    super(`Could not download ${nameOfUrl(url)}: ${messageOf(cause)}`, { cause });
    if (cause instanceof HttpError) this.response = cause.response;
  }
}

/** A download that failed on a proxy or a certificate, so that another mirror would not help. */
export class NoRouteError extends PermanentError {}

export const isNotFound = (error: unknown): boolean => error instanceof DownloadError && error.response?.status === 404;

/** Adds to a failed download's message the setting that names a mirror for it. */
export const withMirrorHint = <T>(setting: string, download: Promise<T>): Promise<T> =>
  download.catch((cause: unknown) => {
    if (!(cause instanceof DownloadError)) throw cause;
    const advice = `Check the connection, or set ${setting} to a mirror that has it.`;
    throw new PermanentError(`${cause.message}\n${advice}`, { cause });
  });

function isRetryable(error: Error): boolean {
  if (error instanceof RouteError) return error.isRetryable;
  if (error instanceof HttpError) return error.response.status >= 500 || [408, 429].includes(error.response.status);
  return !(error instanceof InputError);
}

export interface Transfer {
  readonly url: string;
  readonly headers?: Record<string, string>;
  /** What a bundle knows it by, when that is not its URL. */
  readonly item?: Item;
  /** Keeps it out of a bundle that is being made. */
  readonly unrecorded?: boolean;
}

type Receiver<T> = (
  body: AsyncIterable<Uint8Array>,
  headers: { get(name: string): string | null | undefined },
) => Promise<T>;

/** Follows redirects itself, since each host may have a route of its own. */
async function respond(request: Transfer, operation: Operation): Promise<Response> {
  const { fetch } = await import("undici");
  let [url, headers] = [new URL(request.url), request.headers ?? {}];
  for (let hops = 0; hops <= REDIRECTS; hops++) {
    const proxy = proxyFor(url, operation);
    const dispatcher = await dispatcherFor(proxy, operation);
    const response = await fetch(url, { headers, dispatcher, redirect: "manual", signal: operation.signal }).catch(
      (error: unknown) => Promise.reject(explainFailure(error, proxy)),
    );
    if (response.ok) return response;
    await response.body?.cancel();
    if (proxy && response.status === 407) throw proxyLoginError(proxy, response.status);
    const location = [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
    if (!location) throw new HttpError(response);
    const next = new URL(location, url);
    // fetch would quote such a URL in its error.
    if (next.username || next.password || !/^https?:$/.test(next.protocol)) throw new HttpError(response);
    const { authorization: _, ...withoutLogin } = headers;
    [url, headers] = [next, next.origin === url.origin ? headers : withoutLogin];
  }
  throw new Error(`it redirects more than ${REDIRECTS} times`);
}

async function attempt<T>(request: Transfer, operation: Operation, receive: Receiver<T>): Promise<T> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error(`no data for ${STALL_SECONDS} s`)), STALL_SECONDS * 1000);
  try {
    const signal = AbortSignal.any([operation.signal, stalled.signal]);
    const response = await respond(request, { ...operation, signal });
    const body = async function* (): AsyncIterable<Uint8Array> {
      for await (const chunk of response.body ?? []) {
        timer.refresh();
        yield chunk;
      }
    };
    return await receive(body(), response.headers);
  } catch (error) {
    // fetch reports a broken connection as a TypeError, which p-retry takes for a bug and gives up on.
    throw error instanceof TypeError
      ? new Error(messageOf(error.cause ?? error), { cause: error.cause ?? error })
      : error;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Gets a URL, and tries again when that or `receive` fails. It may be slow, but it may not stall.
 * With a bundle, it reads that instead.
 */
export async function transfer<T>(request: Transfer, operation: Operation, receive: Receiver<T>): Promise<T> {
  const { signal, outbound } = operation;
  const item = request.item ?? itemAt(request.url, operation);
  if (outbound?.bundle) {
    return readFromBundle(outbound.bundle, item, signal, (body, size) =>
      receive(body, new Map([["content-length", `${size}`]])),
    );
  }
  const recorded: Receiver<T> = (body, headers) =>
    recordingBody(item, body, operation, (same) => receive(same, headers));
  try {
    return await pRetry(() => attempt(request, operation, request.unrecorded ? receive : recorded), {
      signal,
      retries: RETRIES,
      minTimeout: 250,
      shouldRetry: ({ error }) => isRetryable(error),
    });
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof InputError) throw error;
    const failure = new DownloadError(request.url, error);
    throw error instanceof RouteError ? new NoRouteError(failure.message, { cause: error }) : failure;
  }
}
