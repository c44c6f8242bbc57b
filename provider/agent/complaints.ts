// complaints NAME...: prints what each of these static pods said before it last exited, if it has.
import { complaintIn, logsOf } from "./pod-signs.js";

for (const name of process.argv.slice(2)) {
  const [, exited] = logsOf(name).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  if (exited) console.log(`${name} exited:\n${complaintIn(exited).replace(/^/gm, "  ")}`);
}
