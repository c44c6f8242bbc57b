// dns-probe SERVER NAME: succeeds once SERVER resolves NAME, and gives up after a few seconds.
import { Resolver } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const [server = "", name = ""] = process.argv.slice(2);
const giveUpAt = Date.now() + 5000;

for (;;) {
  // A new resolver has a new port, so a failed try leaves nothing in the connection table to mislead the next.
  const resolver = new Resolver({ timeout: 300, tries: 1 });
  resolver.setServers([server]);
  try {
    await (isIPv6(server) ? resolver.resolve6(name) : resolver.resolve4(name));
    break;
  } catch (error) {
    if (Date.now() > giveUpAt) {
      console.error(`${error}`);
      process.exit(1);
    }
    await sleep(100);
  }
}
