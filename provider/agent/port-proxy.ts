// port-proxy CONFIG: forwards the published ports into the cluster. It follows Services, which come and go without `up`.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import type { ProxyConfig } from "./contract.js";
import type { NodeObject, Service } from "./objects.js";
import { targetsOf } from "./port-targets.js";
import { relayTcp, relayUdp, type Targets } from "./relay.js";
import { Watched, whenever } from "./watch.js";

const UDP_IDLE_MS = 60_000;
/** `up` returns when a pod is ready, and kube-proxy has the rules for it only a moment later. */
const RULES_MS = 3000;

const config = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")) as ProxyConfig;
const { signal } = new AbortController();
// The first process of a container ignores a signal that it does not handle.
process.on("SIGTERM", () => process.exit());
rmSync(config.readyFile, { force: true });

const services = new Watched<Service>(config, "/api/v1/services", signal);
const nodes = new Watched<NodeObject>(config, "/api/v1/nodes", signal);

for (const forward of config.forwards) {
  const targets: Targets = () => targetsOf(forward, services.all, nodes.all);
  const relay = (host: string): Promise<void> =>
    forward.protocol === "tcp"
      ? relayTcp({ host, port: forward.listen }, targets, signal, RULES_MS)
      : relayUdp({ host, port: forward.listen }, targets, UDP_IDLE_MS, signal);
  // A kernel may have no IPv6. Any other failure happens again on IPv4, and is thrown there.
  await relay("::").catch(() => relay("0.0.0.0"));
}

const loaded = new AbortController();
await whenever([services, nodes], loaded.signal, () => loaded.abort());
writeFileSync(config.readyFile, "");
