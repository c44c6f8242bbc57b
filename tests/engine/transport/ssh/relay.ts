import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A network in front of a port, which a test can break. */
export async function startRelay(target: number, { from = "127.0.0.1", to = "127.0.0.1" } = {}) {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    if (++relay.connections <= relay.turnedAway) return void near.destroy();
    const far = connect({ host: to, port: target, noDelay: true });
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(one);
      one.on("error", () => undefined).pipe(other);
      one.on("close", () => {
        sockets.delete(one);
        other.destroy();
      });
    }
  });
  await once(server.listen(0, from), "listening");
  const relay = {
    port: (server.address() as AddressInfo).port,
    connections: 0,
    /** How many of the first connections are closed unanswered. */
    turnedAway: 0,
    isIdle: () => sockets.size === 0,
    drop() {
      for (const socket of sockets) socket.destroy();
    },
    /** Carries nothing more, and tells neither side. */
    freeze() {
      for (const socket of sockets) socket.unpipe().resume();
    },
    stop() {
      relay.drop();
      server.close();
    },
  };
  return relay;
}
