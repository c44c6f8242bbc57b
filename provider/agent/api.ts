import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import type { Credentials } from "./contract.js";

export const WATCH_SECONDS = 120;

export interface Call {
  readonly method: string;
  readonly path: string;
  readonly body?: object;
  readonly contentType?: string;
  /** Error statuses which mean that the work is done. */
  readonly tolerated?: readonly number[];
}

const IDLE_MS = 4000;
const agents = new WeakMap<Credentials, Agent>();

/** A context and a handshake for each try would be most of what a node spends while the API starts. */
function agentOf(credentials: Credentials): Agent {
  const { ca, cert, key } = credentials;
  const agent =
    agents.get(credentials) ??
    new Agent({ secureContext: createSecureContext({ ca, cert, key }), keepAlive: true, timeout: IDLE_MS });
  agents.set(credentials, agent);
  return agent;
}

export async function open(credentials: Credentials, call: Call, signal: AbortSignal): Promise<IncomingMessage> {
  const { method, path, body, contentType = "application/json", tolerated = [] } = call;
  const payload = body ? JSON.stringify(body) : "";
  const headers = { "content-type": contentType, "content-length": Buffer.byteLength(payload) };
  // Every API server has this name. Debian's Node.js does not match an IPv6 address against a certificate.
  const tls = { agent: agentOf(credentials), servername: "kubernetes" };
  const options = { ...tls, method, headers, signal, timeout: (WATCH_SECONDS + 10) * 1000 };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request(credentials.server + path, options, resolve).on("error", reject);
    sent.on("timeout", () => sent.destroy(new Error("the API server stopped answering"))).end(payload);
  });
  const status = response.statusCode ?? 0;
  if (status < 300 || tolerated.includes(status)) return response;
  throw new Error(`${method} ${path}: the API server answered ${status}: ${await text(response)}`);
}

export async function send(credentials: Credentials, call: Call, signal: AbortSignal): Promise<void> {
  await text(await open(credentials, call, signal));
}
