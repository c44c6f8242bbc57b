// Passes TCP and UDP on, unread, to the first of several targets that takes it.
import { createSocket, type RemoteInfo, type Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { isIpv6 } from "./objects.js";

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Asked for each new client. */
export type Targets = () => readonly Address[];

const CONNECT_MS = 3000;
const AGAIN_MS = 200;

function pass(client: Socket, [target, ...others]: readonly Address[], refused: () => void): void {
  if (client.destroyed) return;
  if (!target) return void refused();
  const upstream = connect({ ...target, allowHalfOpen: true, noDelay: true, keepAlive: true });
  const timer = setTimeout(() => upstream.destroy(new Error("no answer")), CONNECT_MS);
  const tryNext = (): void => pass(client, others, refused);
  upstream.once("error", tryNext).once("close", () => clearTimeout(timer));
  upstream.once("connect", () => {
    clearTimeout(timer);
    upstream.off("error", tryNext).on("error", () => client.destroy());
    if (client.destroyed) return void upstream.destroy();
    client.on("error", () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  });
}

/** A client that no target takes is kept for `waitMs`, in case one is about to. */
export async function relayTcp(local: Address, targets: Targets, signal: AbortSignal, waitMs = 0): Promise<void> {
  const options = { allowHalfOpen: true, noDelay: true, keepAlive: true };
  const server = createServer(options, (client) => {
    client.on("error", () => undefined);
    const giveUpAt = Date.now() + waitMs;
    const tryAll = (): void =>
      pass(client, targets(), () => (Date.now() < giveUpAt ? setTimeout(tryAll, AGAIN_MS) : client.destroy()));
    tryAll();
  });
  await once(server.listen({ ...local, signal }), "listening");
}

const udpSocket = ({ host }: Address): UdpSocket => createSocket(isIpv6(host) ? "udp6" : "udp4");

/** One client's datagrams. A target that refuses them, which only a connected socket learns, is passed over. */
class Flow {
  readonly #timer: NodeJS.Timeout;
  #socket?: UdpSocket;
  #isConnected = false;
  #unsent: Buffer[] = [];
  #last?: Buffer;

  constructor(
    private readonly targets: Address[],
    idleMs: number,
    private readonly answer: (datagram: Buffer) => void,
    private readonly ended: () => void,
  ) {
    this.#timer = setTimeout(() => this.#end(), idleMs).unref();
  }

  send(datagram: Buffer): void {
    this.#timer.refresh();
    this.#last = datagram;
    if (this.#isConnected) this.#socket?.send(datagram);
    else this.#unsent.push(datagram);
    if (!this.#socket) this.#connectToNext();
  }

  #connectToNext(): void {
    const target = this.targets.shift();
    if (!target) return void this.#end();
    this.#socket?.close();
    this.#isConnected = false;
    const socket = udpSocket(target).unref();
    this.#socket = socket;
    socket.on("message", (datagram) => {
      this.#timer.refresh();
      this.answer(datagram);
    });
    socket.on("error", () => {
      if (this.#socket !== socket) return;
      if (this.#unsent.length === 0 && this.#last) this.#unsent.push(this.#last);
      this.#connectToNext();
    });
    socket.once("connect", () => {
      this.#isConnected = true;
      for (const datagram of this.#unsent.splice(0)) socket.send(datagram);
    });
    socket.connect(target.port, target.host);
  }

  #end(): void {
    clearTimeout(this.#timer);
    this.#socket?.close();
    this.#socket = undefined;
    this.ended();
  }
}

export async function relayUdp(local: Address, targets: Targets, idleMs: number, signal: AbortSignal): Promise<void> {
  const listener = udpSocket(local);
  const flows = new Map<string, Flow>();
  listener.on("message", (datagram: Buffer, { address, port }: RemoteInfo) => {
    const client = `${address} ${port}`;
    const answer = (reply: Buffer): void => {
      if (!signal.aborted) listener.send(reply, port, address, () => undefined);
    };
    const flow = flows.get(client) ?? new Flow([...targets()], idleMs, answer, () => flows.delete(client));
    flows.set(client, flow);
    flow.send(datagram);
  });
  signal.addEventListener("abort", () => listener.close());
  await once(listener.bind(local.port, local.host), "listening");
}
