import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { PermanentError } from "../../../../provider/engine/base/errors.js";
import { execute } from "../../../../provider/engine/transport/host.js";
import { LocalHost } from "../../../../provider/engine/transport/local-host.js";
import { typeScript } from "../../../../scripts/run.js";
import { skip } from "../../../support/programs.js";
import { hostContract } from "../contract.js";
import { ACCOUNTS } from "../ssh/accounts.js";
import { signal, useMachine } from "../ssh/machine.js";

describe("commands on this machine", () => {
  const host = new LocalHost("here");

  describe("as root", () => {
    before(function () {
      if (process.platform !== "linux" || process.getuid?.() !== 0) skip(this, "it needs root on Linux");
    });

    hostContract(() => host, { endsCancelled: true });

    it("keeps our environment from the command", async () => {
      process.env.LOCAL_HOST_SECRET = "hunter2";
      const environment = await execute(host, ["env"], { signal: signal() });
      delete process.env.LOCAL_HOST_SECRET;
      expect(environment).to.include("LC_ALL=C.UTF-8").and.not.include("hunter2");
    });
  });

  describe("as another user", () => {
    const machine = useMachine();
    const as = ({ id }: { id: number }) =>
      machine.run([...typeScript(fileURLToPath(new URL("as-user.ts", import.meta.url))), `${id}`]);

    it("goes through sudo, and ends a cancelled command that way too", () => {
      expect(as(ACCOUNTS.deploy)).to.equal("0 input\n");
    });

    it("says what to do when sudo wants a password", () => {
      expect(as(ACCOUNTS.typist)).to.match(/^here: cannot become root .*password is required.*NOPASSWD/);
    });
  });

  it("refuses a machine that does not run Linux", async () => {
    const { platform } = process;
    Object.defineProperty(process, "platform", { value: "darwin" });
    const error = await host.run(["true"], { signal: signal() }).catch((each) => each);
    Object.defineProperty(process, "platform", { value: platform });
    expect(error).to.be.instanceOf(PermanentError).with.property("message").that.includes("does not run Linux");
  });
});
