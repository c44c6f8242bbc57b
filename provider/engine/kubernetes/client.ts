// Bodies are sent and read as plain JSON: typed clients drop the fields that they do not know.
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";

export interface Connection {
  readonly server: string;
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

export interface RequestOptions {
  readonly signal: AbortSignal;
  readonly body?: unknown;
  readonly contentType?: string;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { kind: string; name: string }[];
}

export const FIELD_MANAGER = "pulumi-localcluster";
const IDLE_SECONDS = 60;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ApiError && statuses.includes(error.status);

function complaintIn(body: string): string {
  try {
    return (JSON.parse(body) as { message?: string }).message ?? body;
  } catch {
    return body;
  }
}

export class KubernetesClient {
  readonly #server: string;
  readonly #agent: Agent;

  constructor({ server, ca, cert, key }: Connection) {
    this.#server = server;
    this.#agent = new Agent({ ca, cert, key, keepAlive: true });
  }

  /** The body of a successful answer. Any other is an `ApiError`. */
  async send(method: string, path: string, { signal, body, contentType }: RequestOptions): Promise<string> {
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = { "content-type": contentType ?? "application/json", "content-length": Buffer.byteLength(payload) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, headers, signal, agent: this.#agent, timeout: IDLE_SECONDS * 1000 };
      const call = request(this.#server + path, options, resolve);
      call.on("timeout", () => call.destroy(new Error(`${this.#server} did not answer in ${IDLE_SECONDS} s`)));
      call.on("error", reject).end(payload);
    });
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new ApiError(status, complaintIn(answer));
    return answer;
  }

  async get<T>(path: string, signal: AbortSignal): Promise<T> {
    return JSON.parse(await this.send("GET", path, { signal })) as T;
  }

  async find<T>(path: string, signal: AbortSignal): Promise<T | undefined> {
    try {
      return await this.get<T>(path, signal);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async list<T>(path: string, signal: AbortSignal): Promise<T[]> {
    return (await this.get<{ items: T[] }>(path, signal)).items;
  }

  /** Server-side apply, taking over the fields that `body` names. */
  async apply(path: string, body: object, signal: AbortSignal): Promise<void> {
    const contentType = "application/apply-patch+yaml";
    await this.send("PATCH", `${path}?fieldManager=${FIELD_MANAGER}&force=true`, { signal, body, contentType });
  }

  async merge(path: string, body: object, signal: AbortSignal): Promise<void> {
    const contentType = "application/merge-patch+json";
    await this.send("PATCH", `${path}?fieldManager=${FIELD_MANAGER}`, { signal, body, contentType });
  }

  /** Deletes an object, unless it is gone already. */
  async remove(path: string, signal: AbortSignal): Promise<void> {
    await this.send("DELETE", path, { signal }).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}
