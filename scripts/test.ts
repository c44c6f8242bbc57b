// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { availableParallelism } from "node:os";
import { installRig, labObstacle } from "../tests/lab/build.js";
import { mocha, mochaSideBySide } from "./mocha.js";
import { exitCodeOf } from "./run.js";

const [QUICK, RIG, INSTALLS] = ["tests/**/*.test.ts", "tests/**/*.ha.ts", "tests/**/*.install.ts"];
const args = process.argv.slice(2);

// Tests often wait for a server, so there are more jobs than cores. Each job keeps an API server in memory.
const inParallel = ["--parallel", `--jobs=${Math.min(availableParallelism() + 2, 8)}`];

if (args.length === 0) {
  process.exitCode = await exitCodeOf(mocha([...inParallel, QUICK]));
} else if (args.join() === "--all") {
  if (!labObstacle()) await installRig();
  // The rig mostly waits, and its hosts share no port or file with other tests.
  process.exitCode = await mochaSideBySide([...inParallel, INSTALLS, QUICK], [RIG]);
} else {
  const chosen = args.flatMap((arg) => (arg === "--all" ? [QUICK, RIG, INSTALLS] : [arg]));
  process.exitCode = await exitCodeOf(mocha(chosen));
}
