// What every `Host` has to do.
import { randomBytes } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { expect } from "chai";
import { execute, type Host, readFile, writeFiles } from "../../../provider/engine/hosts/host.js";

export function hostContract(hostOf: () => Host) {
  const signal = () => AbortSignal.timeout(60_000);

  describe("as a Host", () => {
    it("passes arguments as they are, with no shell", async () => {
      const words = ["a b", "$(id)", "'\"", "line\nbreak", "*", "grüß", ""];
      expect(await execute(hostOf(), ["printf", "%s|", ...words], { signal: signal() })).to.equal(
        `${words.join("|")}|`,
      );
    });

    it("gives the exit code, and each stream by itself", async () => {
      const result = await hostOf().run(["sh", "-c", "echo out; echo err >&2; exit 7"], { signal: signal() });
      expect(result).to.deep.equal({ code: 7, stdout: "out\n", stderr: "err\n" });
    });

    it("carries megabytes in and out", async () => {
      const text = randomBytes(2 ** 21).toString("hex");
      expect((await execute(hostOf(), ["cat"], { signal: signal(), stdin: Readable.from([text]) })) === text).to.equal(
        true,
      );
    });

    it("streams its output to a slow reader", async () => {
      let size = 0;
      const stdout = new Writable({
        write(chunk, _, done) {
          size += chunk.length;
          setImmediate(done);
        },
      });
      await execute(hostOf(), ["head", "--bytes=8M", "/dev/zero"], { signal: signal(), stdout });
      await finished(stdout.end());
      expect(size).to.equal(2 ** 23);
    });

    it("writes files with their folders and modes", async () => {
      const path = "/run/contract test/$(a)/key";
      await writeFiles(hostOf(), [{ path, content: "secret\n", mode: 0o600 }], signal());
      expect(await readFile(hostOf(), path, signal())).to.equal("secret\n");
      expect(await execute(hostOf(), ["stat", "--format=%a %U", path], { signal: signal() })).to.equal("600 root\n");
    });

    it("names the command, the host and the output of a failure, without bootstrap tokens", async () => {
      const stdin = Readable.from(["bad token abcdef.0123456789abcdef"]);
      const failure = await execute(hostOf(), ["sh", "-c", "cat; exit 3"], { signal: signal(), stdin }).catch(String);
      expect(failure).to.include(`\`sh -c cat; exit 3\` exited with code 3 on ${hostOf().name}:\n  bad token [token]`);
    });

    it("stops waiting when it is cancelled", async () => {
      const run = hostOf().run(["sleep", "600"], { signal: AbortSignal.timeout(500) });
      expect(await run.catch(String)).to.match(/abort/i);
    });
  });
}
