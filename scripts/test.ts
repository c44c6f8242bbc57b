// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { globSync } from "tinyglobby";
import { installRig, labObstacle } from "../tests/lab/build.js";
import { mocha, mochaSideBySide } from "./mocha.js";
import { exitCodeOf, root } from "./run.js";

const [QUICK, RIG, INSTALLS] = ["tests/**/*.test.ts", "tests/**/*.ha.ts", "tests/**/*.install.ts"];
const args = process.argv.slice(2);

// Two runs must not use apt or micromamba at once. Of the addons' tests, only those with a proxy install anything.
const quick = globSync(QUICK, { cwd: root }).sort();
const ofAddons = quick.filter((file) => /addon|chart/.test(file) && !/outbound|environment/.test(file));
const others = quick.filter((file) => !ofAddons.includes(file));

// Other arguments take one run: several would each run a named file, or fail for having no test that `--grep` matches.
if (args.length === 0) {
  process.exitCode = await mochaSideBySide(others, ofAddons);
} else if (args.join() === "--all") {
  if (!labObstacle()) await installRig();
  // The rig mostly waits, and its hosts share no port or file with other tests.
  process.exitCode = await mochaSideBySide([...others, INSTALLS], ofAddons, [RIG]);
} else {
  const chosen = args.flatMap((arg) => (arg === "--all" ? [QUICK, RIG, INSTALLS] : [arg]));
  process.exitCode = await exitCodeOf(mocha(chosen));
}
