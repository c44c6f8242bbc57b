import { createSocket, type Socket } from "node:dgram";
import { connect, createServer, isIPv6 } from "node:net";
import { pipeline } from "node:stream";

export interface Address {
  readonly host: string;
  readonly port: number;
}

const ANSWER_MS = 5000;

const udpSocket = ({ host }: Address): Socket => createSocket(isIPv6(host) ? "udp6" : "udp4");

/** Passes DNS over UDP and TCP from `local` to `upstream`, unread. */
export function relayDns(local: Address, upstream: Address, signal: AbortSignal): void {
  const listener = udpSocket(local).bind(local.port, local.host);
  listener.on("message", (query, client) => {
    const asker = udpSocket(upstream);
    const timer = setTimeout(() => asker.close(), ANSWER_MS);
    // A lost query is the client's to repeat.
    asker.on("error", () => undefined);
    asker.once("message", (answer) => {
      clearTimeout(timer);
      asker.close();
      if (!signal.aborted) listener.send(answer, client.port, client.address, () => undefined);
    });
    asker.connect(upstream.port, upstream.host, (error?: Error) => error ?? asker.send(query));
  });
  signal.addEventListener("abort", () => listener.close());

  createServer({ allowHalfOpen: true }, (client) => {
    pipeline(client, connect(upstream), client, () => client.destroy());
  }).listen({ ...local, signal });
}
