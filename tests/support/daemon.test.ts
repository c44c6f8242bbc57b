import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { startDaemon, stopDaemon } from "./daemon.js";
import { skip } from "./programs.js";
import { scratchFolder } from "./scratch.js";
import { eventually } from "./waiting.js";

describe("a daemon of the tests", () => {
  const scratch = scratchFolder();

  it("is stopped by the signal that it was started with", async function () {
    if (process.platform !== "linux") skip(this, "setpriv is Linux's");
    const log = join(scratch.path, "log");
    const daemon = startDaemon(["sh", "-c", "echo started; exec sleep 600"], log, process.env, "SIGKILL");
    await eventually("started\n", async () => readFileSync(log, "utf8"));
    await stopDaemon(daemon);
    expect(daemon.signalCode).to.equal("SIGKILL");
  });
});
