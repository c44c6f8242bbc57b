// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { installRig, labObstacle } from "../tests/lab/build.js";
import { mocha, mochaSideBySide } from "./mocha.js";
import { exitCodeOf } from "./run.js";

const [QUICK, RIG, INSTALLS] = ["tests/**/*.test.ts", "tests/**/*.ha.ts", "tests/**/*.install.ts"];
const args = process.argv.slice(2);

// Other arguments take one run: two would each run a named file, or fail for having no test that `--grep` matches.
if (args.join() === "--all") {
  // Two runs must not use apt or micromamba at once.
  if (!labObstacle()) await installRig();
  // The rig mostly waits, and its hosts share no port or file with other tests.
  process.exitCode = await mochaSideBySide([QUICK, INSTALLS], [RIG]);
} else {
  const chosen = args.flatMap((arg) => (arg === "--all" ? [QUICK, RIG, INSTALLS] : [arg]));
  process.exitCode = await exitCodeOf(mocha(chosen.length > 0 ? chosen : [QUICK]));
}
