// complaints NODE NAME...: prints what each of these static pods said before it last exited, if it has.
import { lastErrorsIn, logsOf } from "./static-pod-status.js";

const [node = "", ...names] = process.argv.slice(2);
for (const name of names) {
  const [, exited] = logsOf(name, node).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  if (exited) console.log(`${name} exited:\n${lastErrorsIn(exited).replace(/^/gm, "  ")}`);
}
