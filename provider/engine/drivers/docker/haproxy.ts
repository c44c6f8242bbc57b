import { hostAndPort } from "../../base/subnets.js";
import { API_PORT } from "../../spec/identity.js";
import type { Backend } from "../driver.js";

/** Without a limit, HAProxy sizes itself by the limit on open files, and can take all the memory. */
export const MAX_CONNECTIONS = 2000;

const HEALTH_CHECK = "check check-ssl verify none inter 1s fastinter 200ms downinter 500ms fall 3 rise 1";

const block = (title: string, lines: string[]): string => `${[title, ...lines].join("\n  ")}\n`;

/** TLS passes through, so the load balancer holds no key. */
export function haproxyConfiguration(backends: readonly Backend[], ipv6: boolean): string {
  // A lone API server is better reached unready than not at all.
  const checks = ["option httpchk GET /readyz", "timeout check 5s", `default-server ${HEALTH_CHECK}`];
  return [
    block("global", [`maxconn ${MAX_CONNECTIONS}`, "nbthread 1"]),
    block("defaults", [
      "mode tcp",
      "timeout connect 2s",
      // Watches and `kubectl exec` can be silent for hours. Keepalives find the dead ones.
      "timeout client 24h",
      "timeout server 24h",
      "timeout client-fin 10s",
      "timeout server-fin 10s",
      "option tcpka",
      "retries 3",
      "option redispatch 1",
    ]),
    block("listen api", [
      ipv6 ? `bind :::${API_PORT} v4v6` : `bind :${API_PORT}`,
      "balance leastconn",
      ...(backends.length > 1 ? [...checks, "default-server on-marked-down shutdown-sessions"] : []),
      ...backends.map(({ name, address }) => `server ${name} ${hostAndPort(address, API_PORT)}`),
    ]),
  ].join("\n");
}
