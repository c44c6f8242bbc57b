// A program that uses LocalHost as the user whose id it is given, and prints what came of it.
import { Readable } from "node:stream";
import { PermanentError } from "../../../../provider/engine/base/errors.js";
import { execute } from "../../../../provider/engine/transport/host.js";
import { LocalHost } from "../../../../provider/engine/transport/local-host.js";
import { eventually } from "../../../support/waiting.js";
import { isRunning, started } from "../contract.js";

const id = Number(process.argv[2]);
process.setgroups?.([]);
process.setgid?.(id);
process.setuid?.(id);

const host = new LocalHost("here");
const controller = new AbortController();
try {
  const stdin = Readable.from(["input"]);
  const output = await execute(host, ["sh", "-c", "echo $(id -u) $(cat)"], { signal: controller.signal, stdin });
  const { said } = await started(host, "sleep 600 & echo $!; wait", controller);
  controller.abort();
  await eventually(false, () => isRunning(host, said));
  console.log(output.trim());
} catch (error) {
  if (!(error instanceof PermanentError)) throw error;
  console.log(error.message);
}
