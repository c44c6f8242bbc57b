// Keeps the API's watches waiting while its only server restarts. client-go doubles its pause after each watch that is
// refused, up to a minute, and forgets that only after two quiet minutes. A watch that is left unanswered costs nothing.
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer, type SecureContextOptions } from "node:tls";
import { attempt } from "./commands.js";

const POLL_MS = 10;
/** Also the list with which an informer starts again. */
const WATCH = /^GET \S*[?&](watch|resourceVersion)=/;

/** Zero when none runs. A machine may run others, in containers that have their own network. */
export const apiServerPid = (): number =>
  Number(attempt("pgrep", ["--oldest", "--ns", "1", "--nslist", "net", "--full", "^[^ ]*kube-apiserver "]).stdout);

/**
 * Call it before the server is told to stop. It frees its port first, and then ends its watches, which come again and
 * are held. That takes its certificate, since a client gives a handshake only ten seconds. Other requests fail at once:
 * the kubelet makes some before it starts the next server.
 * The function that it returns closes the connections, upon which the clients try again.
 */
export function holdWatches(port: number, pid: number, keyPair: SecureContextOptions): () => void {
  const sockets: Socket[] = [];
  const server = createServer(keyPair, (socket) =>
    socket.on("error", () => undefined).once("data", (request) => WATCH.test(`${request}`) || socket.destroy()),
  ).on("connection", (socket) => sockets.push(socket));
  let isReleased = false;

  async function hold(): Promise<void> {
    for (; existsSync(`/proc/${pid}`) && !isReleased; await sleep(POLL_MS)) {
      // It fails for as long as the server has the port.
      if (!server.listening) await once(server.listen(port), "listening").catch(() => undefined);
    }
    server.close();
  }
  void hold();
  return () => {
    isReleased = true;
    for (const socket of sockets) socket.destroy();
  };
}
