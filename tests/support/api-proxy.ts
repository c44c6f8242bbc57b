// Stands before a real API server, and lets a test act at a chosen write.
import { once } from "node:events";
import { createServer } from "node:http";
import { Agent, request } from "node:https";
import type { ApiServer } from "./api-server.js";

export interface Fault {
  /** Counted from 1, since the fault was set, or a test of the request's path. */
  readonly at: number | RegExp;
  /** Runs once the server has taken the write, before its answer is passed on. Without it, the write is refused. */
  readonly afterwards?: () => unknown;
}

export async function apiProxy({ connection: { server, ...tls } }: ApiServer) {
  const agent = new Agent({ ...tls, keepAlive: true });
  const state = { connections: 0, writes: 0, hasStruck: false, fault: undefined as Fault | undefined };
  const proxy = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const isWrite = method !== "GET" && !url.includes("dryRun");
    if (isWrite) state.writes++;
    const { at, afterwards } = state.fault ?? {};
    const strikes = isWrite && !state.hasStruck && (at instanceof RegExp ? at.test(url) : at === state.writes);
    state.hasStruck ||= strikes;
    if (strikes && !afterwards) return outgoing.writeHead(500).end("refused by the test");
    const forwarded = request(server + url, { method, headers, agent }, async (answer) => {
      if (strikes) await afterwards();
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  }).listen(0, "127.0.0.1");
  proxy.on("connection", () => state.connections++);
  await once(proxy, "listening");
  const kubeconfig = JSON.stringify({
    "current-context": "proxy",
    clusters: [{ name: "proxy", cluster: { server: `http://127.0.0.1:${proxy.address().port}` } }],
    contexts: [{ name: "proxy", context: { cluster: "proxy" } }],
  });
  return {
    kubeconfig,
    state,
    set: (fault?: Fault) => Object.assign(state, { connections: 0, writes: 0, hasStruck: false, fault }),
    close() {
      proxy.close().closeAllConnections();
      agent.destroy();
    },
  };
}
