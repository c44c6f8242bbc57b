// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { mocha } from "./mocha.js";
import { exitCodeOf } from "./run.js";

const QUICK = "tests/**/*.test.ts";
const args = process.argv.slice(2);
// `--all` adds the suites that take minutes: several control planes as plain processes, and installs of the package.
const chosen = args.flatMap((arg) => (arg === "--all" ? [QUICK, "tests/**/*.ha.ts", "tests/**/*.install.ts"] : [arg]));
process.exitCode = await exitCodeOf(mocha(chosen.length > 0 ? chosen : [QUICK]));
