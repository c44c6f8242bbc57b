// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { installRig } from "../tests/ha/rig/rig.js";
import { labObstacle } from "../tests/lab/build.js";
import { mocha, mochaSideBySide } from "./mocha.js";
import { exitCodeOf } from "./run.js";

const QUICK = "tests/**/*.test.ts";
const args = process.argv.slice(2).filter((arg) => arg !== "--all");

if (process.argv.includes("--all")) {
  // Two runs must not use apt or micromamba at once.
  if (!labObstacle()) await installRig();
  // The rig mostly waits, and its hosts share no port or file with other tests.
  process.exitCode = await mochaSideBySide([QUICK, "tests/**/*.install.ts", ...args], ["tests/**/*.ha.ts", ...args]);
} else {
  process.exitCode = await exitCodeOf(mocha(args.length > 0 ? args : [QUICK]));
}
