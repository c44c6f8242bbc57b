// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { availableParallelism } from "node:os";
import { installRig, labObstacle } from "../tests/lab/build.js";
import { mocha, mochaSideBySide } from "./mocha.js";
import { exitCodeOf } from "./run.js";

const [QUICK, RIG] = ["tests/**/*.test.ts", "tests/**/*.ha.ts"];
/** Installs of the package, and scenarios of many runs of the Pulumi CLI. Each run spends seconds loading Pulumi's SDK. */
const SLOW = ["tests/**/*.install.ts", "tests/**/*.slow.ts"];
const args = process.argv.slice(2);

// Tests often wait for a server, so there are more jobs than cores. Each job keeps an API server in memory.
const inParallel = ["--parallel", `--jobs=${Math.min(availableParallelism() + 1, 8)}`];

if (args.length === 0) {
  process.exitCode = await exitCodeOf(mocha([...inParallel, QUICK]));
} else if (args.join() === "--all") {
  if (!labObstacle()) await installRig();
  // The rig mostly waits, and its hosts share no port or file with other tests.
  process.exitCode = await mochaSideBySide([...inParallel, ...SLOW, QUICK], [RIG]);
} else {
  const chosen = args.flatMap((arg) => (arg === "--all" ? [QUICK, RIG, ...SLOW] : [arg]));
  process.exitCode = await exitCodeOf(mocha(chosen));
}
