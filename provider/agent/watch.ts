import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentConfig } from "./contract.js";

export type Credentials = Pick<AgentConfig, "server" | "ca" | "cert" | "key">;

interface Named {
  metadata: { name: string };
}

const WATCH_SECONDS = 120;
const RETRY_MS = 500;

function open({ server, ca, cert, key }: Credentials, path: string, signal: AbortSignal): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    // Every API server has this name. Debian's Node.js does not match an IPv6 address against a certificate.
    const options = {
      ca,
      cert,
      key,
      servername: "kubernetes",
      signal,
      agent: false,
      timeout: (WATCH_SECONDS + 10) * 1000,
    };
    const request = get(server + path, options, (response) => {
      if (response.statusCode === 200) return resolve(response);
      response.destroy();
      reject(new Error(`the API server answered ${response.statusCode}`));
    });
    request.on("timeout", () => request.destroy(new Error("the API server fell silent"))).on("error", reject);
  });
}

/** Calls `changed` with all the objects at `path`, now and after every change, until `signal` fires. */
export async function watch<T extends Named>(
  credentials: Credentials,
  path: string,
  signal: AbortSignal,
  changed: (objects: T[]) => void,
): Promise<void> {
  let lastFailure = "";
  while (!signal.aborted) {
    try {
      const list = (await json(await open(credentials, path, signal))) as {
        metadata: { resourceVersion: string };
        items: T[];
      };
      const objects = new Map(list.items.map((item) => [item.metadata.name, item]));
      changed([...objects.values()]);
      lastFailure = "";

      const query = `watch=1&timeoutSeconds=${WATCH_SECONDS}&resourceVersion=${list.metadata.resourceVersion}`;
      const events = await open(credentials, `${path}${path.includes("?") ? "&" : "?"}${query}`, signal);
      try {
        for await (const line of createInterface({ input: events })) {
          const { type, object } = JSON.parse(line) as { type: string; object: T };
          if (type === "ERROR") break;
          if (type === "DELETED") objects.delete(object.metadata.name);
          else objects.set(object.metadata.name, object);
          changed([...objects.values()]);
        }
      } finally {
        events.destroy();
      }
    } catch (error) {
      if (`${error}` !== lastFailure && !signal.aborted) console.error(`${path}: ${error}`);
      lastFailure = `${error}`;
    }
    await sleep(RETRY_MS);
  }
}
