// etcd-snapshot FILE: saves a consistent copy of this node's etcd, with the checksum that a restore looks for.
import { once } from "node:events";
import { createWriteStream, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";

const [ca, cert, key] = ["ca.crt", "healthcheck-client.crt", "healthcheck-client.key"].map((name) =>
  readFileSync(`/etc/kubernetes/pki/etcd/${name}`),
);
const [, url] =
  /--listen-client-urls=([^,\s]+)/.exec(readFileSync("/etc/kubernetes/manifests/etcd.yaml", "utf8")) ?? [];

const call = request(`${url}/v3/maintenance/snapshot`, {
  method: "POST",
  ca,
  cert,
  key,
  servername: "localhost",
  timeout: 60_000,
});
call.on("timeout", () => call.destroy(new Error("etcd stopped answering")));
const [response] = (await once(call.end("{}"), "response")) as [IncomingMessage];

async function* database(): AsyncIterable<Buffer> {
  for await (const line of createInterface({ input: response })) {
    const { result } = JSON.parse(line) as { result?: { blob?: string } };
    if (!result) throw new Error(`etcd answered ${line}`);
    yield Buffer.from(result.blob ?? "", "base64");
  }
  if (!response.complete) throw new Error("etcd closed the connection before the snapshot was complete");
}
await pipeline(database, createWriteStream(process.argv[2] ?? "", { mode: 0o600 }));
