// The launcher has compiled the source, which is the type check.
import "./lint.js";
import { mocha } from "./mocha.js";
import { exitCodeOf } from "./run.js";

const chosen = process.argv.slice(2);
process.exitCode = await exitCodeOf(mocha(chosen.length > 0 ? chosen : ["tests/**/*.test.ts"]));
