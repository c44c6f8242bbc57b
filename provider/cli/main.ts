import { CommanderError } from "commander";
import { messageOf } from "../engine/errors.js";
import { commandLine } from "./program.js";
import { terminalOperation, UsageError } from "./terminal.js";

// A reader such as `head` may have seen enough.
process.stdout.on("error", () => process.exit());
try {
  await commandLine(terminalOperation()).parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`error: ${messageOf(error)}`);
  const isUsage = error instanceof UsageError || error instanceof CommanderError;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : isUsage ? 2 : 1;
}
