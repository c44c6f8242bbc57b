// Asks the servers on a node how they are. The engine also sends this file by itself, so it imports none of ours.
import { Resolver } from "node:dns/promises";
import { Agent as PlainAgent, get as plainGet } from "node:http";
import { Agent, get } from "node:https";
import { isIPv6 } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { HealthCheck } from "./contract.js";

const agents = {
  plain: new PlainAgent({ keepAlive: true }),
  tls: new Agent({ keepAlive: true, rejectUnauthorized: false }),
};

/** Whether `url` gives a good answer, with `containing` in it. The connection is kept for the next call. */
export function answers(url: string, containing = ""): Promise<boolean> {
  const [request, agent] = url.startsWith("https:") ? [get, agents.tls] : [plainGet, agents.plain];
  return new Promise((resolve) => {
    request(url, { agent, signal: AbortSignal.timeout(10_000) }, (response) => {
      const isGood = (body: string): void => resolve(response.statusCode === 200 && body.includes(containing));
      text(response).then(isGood, () => resolve(false));
    }).on("error", () => resolve(false));
  });
}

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

/** Waits for each check to pass, and returns the problem of the first that does not in time. */
export async function firstProblem(checks: readonly HealthCheck[], seconds: number): Promise<string> {
  const giveUpAt = Date.now() + seconds * 1000;
  for (const check of checks) {
    for (; !(await passes(check)); await sleep(150)) if (Date.now() > giveUpAt) return check.problem;
  }
  return "";
}
