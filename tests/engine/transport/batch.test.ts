import { spawnSync } from "node:child_process";
import { expect } from "chai";
import { batching } from "../../../provider/engine/transport/batch.js";
import { execute } from "../../../provider/engine/transport/host.js";

describe("a batch of commands", () => {
  const { signal } = new AbortController();
  let trips: number;
  const host = () => {
    trips = 0;
    async function run([command, ...args]: string[]) {
      trips++;
      const { status, stdout, stderr } = spawnSync(command, args, { encoding: "utf8" });
      return { code: status ?? 137, stdout, stderr };
    }
    return batching({ name: "a", run }, signal);
  };

  it("takes one trip, and gives each command its own result", async () => {
    const together = host();
    const commands = [["printf", "%s", "it's $(no)\nline"], ["sh", "-c", "echo out; printf err >&2; exit 7"], ["true"]];
    expect(await Promise.all(commands.map((argv) => together.run(argv, { signal })))).to.deep.equal([
      { code: 0, stdout: "it's $(no)\nline", stderr: "" },
      { code: 7, stdout: "out\n", stderr: "err" },
      { code: 0, stdout: "", stderr: "" },
    ]);
    expect(trips).to.equal(1);
    expect((await together.run(["no-such-program"], { signal })).code).to.equal(127);
    expect(trips).to.equal(2);
  });

  it("fails all of them when it is cut short", async () => {
    const together = host();
    const runs = [["true"], ["sh", "-c", "kill -9 $PPID"]].map((argv) => execute(together, argv, { signal }));
    for (const { reason } of await Promise.allSettled(runs)) expect(`${reason}`).to.include("code 137");
  });
});
