// await-healthy CHECKS SECONDS: succeeds once each of these has passed, or prints the first that does not in time.
import { Resolver } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { HealthCheck } from "./contract.js";
import { answers } from "./static-pod-status.js";

const [checks = "", seconds] = process.argv.slice(2);
const giveUpAt = Date.now() + Number(seconds) * 1000;

function resolves(server: string, name: string): Promise<boolean> {
  // A new resolver has a new port, so a failed try leaves nothing in the connection table to mislead the next.
  const resolver = new Resolver({ timeout: 300, tries: 1 });
  resolver.setServers([server]);
  return (isIPv6(server) ? resolver.resolve6(name) : resolver.resolve4(name)).then(
    () => true,
    () => false,
  );
}

const passes = (check: HealthCheck): Promise<boolean> =>
  "url" in check ? answers(check.url, check.containing) : resolves(check.dnsServer, check.name);

for (const check of JSON.parse(checks) as HealthCheck[]) {
  while (!(await passes(check))) {
    if (Date.now() > giveUpAt) {
      console.error(check.problem);
      process.exit(1);
    }
    await sleep(150);
  }
}
