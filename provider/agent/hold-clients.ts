// Keeps the API's clients waiting while its only server restarts. Each refusal would double a client's pause before its
// next try, and a restart of ten seconds would leave the controllers and the kubelets idle for half a minute more.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "./commands.js";

const POLL_MS = 10;

/** Zero when none runs. A machine may run others, in containers that have their own network. */
export const apiServerPid = (): number =>
  Number(attempt("pgrep", ["--oldest", "--ns", "1", "--nslist", "net", "--full", "^[^ ]*kube-apiserver "]).stdout);

/**
 * Call it before the server is told to stop. It frees its port first, and then ends its watches, whose clients connect
 * again and are held. The port is given up as the server exits: the kubelet then calls the API in its main loop.
 * The function that it returns closes the connections, upon which the clients try again at once.
 */
export function holdClients(port: number, pid: number): () => void {
  const held: Socket[] = [];
  const server = createServer({ pauseOnConnect: true }, (socket) => held.push(socket.on("error", () => undefined)));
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
    for (const socket of held) socket.destroy();
  };
}
