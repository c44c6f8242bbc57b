// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { mocha } from "./mocha.js";
import { exitCodeOf } from "./run.js";

const QUICK = "tests/**/*.test.ts";
const args = process.argv.slice(2);
// `--all` adds the suite that takes minutes: several control planes, as plain processes.
const chosen = args.flatMap((arg) => (arg === "--all" ? [QUICK, "tests/**/*.ha.ts"] : [arg]));
process.exitCode = await exitCodeOf(mocha(chosen.length > 0 ? chosen : [QUICK]));
