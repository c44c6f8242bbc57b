// last-logs NODE NAME...: prints the last errors of each of these static pods that has exited.
import { lastErrorsIn, logsOf } from "./static-pod-status.js";

const [node = "", ...names] = process.argv.slice(2);
for (const name of names) {
  const [, exited] = logsOf(name, node).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  if (exited) console.log(`${name} exited:\n${lastErrorsIn(exited).replace(/^/gm, "  ")}`);
}
