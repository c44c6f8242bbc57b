import pRetry from "p-retry";
import { messageOf, PermanentError } from "../errors.js";
import type { Operation } from "../operation.js";

const STALL_SECONDS = 60;
const RETRIES = 3;

export class HttpError extends Error {
  constructor(readonly response: Response) {
    super(`the server answered ${response.status} ${response.statusText}`.trim());
  }
}

/** A download that has had all its tries. */
export class DownloadError extends PermanentError {
  /** The server's refusal, when it answered at all. */
  readonly response?: Response;

  constructor(url: string, cause: unknown) {
    const { origin, pathname } = new URL(url);
    super(`Could not download ${origin}${pathname}: ${messageOf(cause)}`);
    if (cause instanceof HttpError) this.response = cause.response;
  }
}

export const isNotFound = (error: unknown): boolean => error instanceof DownloadError && error.response?.status === 404;

const mayHeal = (error: Error): boolean =>
  !(error instanceof HttpError) || error.response.status >= 500 || [408, 429].includes(error.response.status);

export interface Transfer {
  readonly url: string;
  readonly headers?: Record<string, string>;
}

type Receiver<T> = (body: AsyncIterable<Uint8Array>, headers: Headers) => Promise<T>;

async function attempt<T>({ url, headers }: Transfer, signal: AbortSignal, receive: Receiver<T>): Promise<T> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error(`no data for ${STALL_SECONDS} s`)), STALL_SECONDS * 1000);
  try {
    const response = await fetch(url, { headers, signal: AbortSignal.any([signal, stalled.signal]) });
    if (!response.ok) {
      await response.body?.cancel();
      throw new HttpError(response);
    }
    const body = async function* (): AsyncIterable<Uint8Array> {
      for await (const chunk of response.body ?? []) {
        timer.refresh();
        yield chunk;
      }
    };
    return await receive(body(), response.headers);
  } catch (error) {
    // fetch reports a broken connection as a TypeError, which p-retry takes for a bug and gives up on.
    throw error instanceof TypeError ? new Error(messageOf(error.cause ?? error)) : error;
  } finally {
    clearTimeout(timer);
  }
}

/** Gets a URL, and tries again when that or `receive` fails. It may be slow, but it may not stall. */
export async function transfer<T>(request: Transfer, { signal }: Operation, receive: Receiver<T>): Promise<T> {
  try {
    const policy = { signal, retries: RETRIES, minTimeout: 250 };
    return await pRetry(() => attempt(request, signal, receive), { ...policy, shouldRetry: (c) => mayHeal(c.error) });
  } catch (error) {
    signal.throwIfAborted();
    throw new DownloadError(request.url, error);
  }
}
