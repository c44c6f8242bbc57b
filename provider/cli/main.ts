import { CommanderError } from "commander";
import { cacheDirectory } from "../engine/base/cache.js";
import { codeOf, messageOf } from "../engine/base/errors.js";
import { chownToSudoUser } from "../engine/base/sudo-user.js";
import { commandLine } from "./program.js";
import { terminalOperation, UsageError } from "./terminal.js";

process.stdout.on("error", (error) => {
  // A reader such as `head` may have seen enough.
  if (codeOf(error) === "EPIPE") process.exit();
  console.error(`error: cannot write the output: ${messageOf(error)}`);
  process.exit(1);
});
process.on("exit", () => chownToSudoUser([cacheDirectory(process.env)], process.env));
try {
  await commandLine(terminalOperation()).parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`error: ${messageOf(error)}`);
  const isUsage = error instanceof UsageError || error instanceof CommanderError;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : isUsage ? 2 : 1;
}
