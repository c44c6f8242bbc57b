// What every `Host` has to do.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { PassThrough, Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { expect } from "chai";
import { PermanentError } from "../../../provider/engine/base/errors.js";
import { execute, type Host, type RunOptions, readFile, writeFiles } from "../../../provider/engine/transport/host.js";
import { eventually } from "../../support/waiting.js";

export interface Abilities {
  /** Cuts the connection to the host, as a network would. */
  drop?: () => void;
  /** A cancelled command is ended, and not left to end by itself, and no input is left open. */
  endsCancelled?: boolean;
}

/** Starts a script, and returns once it has printed something. */
export async function started(host: Host, script: string, { signal, stdin }: RunOptions) {
  const stdout = new PassThrough();
  const outcome = host.run(["sh", "-c", script], { signal, stdin, stdout }).catch((error) => error);
  const [said] = await Promise.race([once(stdout, "data"), outcome.then((early) => Promise.reject(early))]);
  return { said: `${said}`.trim(), outcome };
}

/** An orphan stays listed where nothing reaps it. */
export async function isRunning(host: Host, pid: string) {
  const { code, stdout } = await host.run(["cat", `/proc/${pid}/stat`], { signal: AbortSignal.timeout(60_000) });
  return code === 0 && !/\) Z /.test(stdout);
}

export const endlessInput = () =>
  new Readable({
    read() {
      this.push(Buffer.alloc(2 ** 16));
    },
  });

export function hostContract(hostOf: () => Host, { drop, endsCancelled }: Abilities = {}) {
  const signal = () => AbortSignal.timeout(60_000);

  describe("as a Host", () => {
    let folder: string;

    before(async () => {
      folder = (await execute(hostOf(), ["mktemp", "--directory", "--tmpdir=/run"], { signal: signal() })).trim();
    });

    after(() => folder && execute(hostOf(), ["rm", "-r", folder], { signal: signal() }));

    it("passes arguments as they are, with no shell", async () => {
      const words = ["a b", "$(id)", "'\"", "line\nbreak", "*", "grüß", "", "!!", "\\'\\\\", "}", "~", "-n"];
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
      const path = `${folder}/contract test/$(a)/key`;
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

    it("writes and reads files with hostile names", async () => {
      const names = ["-rf", "a\nb", "it's", '"', "`id`", "$HOME", "a;b&c|d", "*", "back\\slash", "!$", "日本 語", " "];
      const files = names.map((name) => ({ path: `${folder}/${name}`, content: name, mode: 0o644 }));
      await writeFiles(hostOf(), files, signal());
      expect(await Promise.all(files.map(({ path }) => readFile(hostOf(), path, signal())))).to.deep.equal(names);
    });

    it("keeps megabytes on both streams whole", async () => {
      const lines = `${Array.from({ length: 500_000 }, (_, index) => index + 1).join("\n")}\n`;
      const result = await hostOf().run(["sh", "-c", "seq 500000 >&2 & seq 500000; wait"], { signal: signal() });
      expect([result.code, result.stdout === lines, result.stderr === lines]).to.deep.equal([0, true, true]);
    });

    it("runs many commands at once, each with its own input", async () => {
      const inputs = Array.from({ length: 25 }, (_, index) => `input ${index}`);
      const echo = (text: string) =>
        execute(hostOf(), ["sh", "-c", "sleep 0.1; cat"], { signal: signal(), stdin: Readable.from([text]) });
      expect(await Promise.all(inputs.map(echo))).to.deep.equal(inputs);
    });

    if (endsCancelled) {
      it("lets go of an input that the command does not read", async () => {
        const stdin = new PassThrough();
        expect((await hostOf().run(["sh", "-c", "exit 4"], { signal: signal(), stdin })).code).to.equal(4);
        expect(stdin.destroyed).to.equal(true);
      });

      it("ends a cancelled command, with its children", async () => {
        const controller = new AbortController();
        const { said, outcome } = await started(hostOf(), "sleep 600 & echo $!; wait", controller);
        expect(await isRunning(hostOf(), said)).to.equal(true);
        controller.abort(new Error("enough"));
        expect(await outcome).to.equal(controller.signal.reason);
        await eventually(false, () => isRunning(hostOf(), said));
      });

      it("ends a command whose input fails, before it takes half for the whole", async () => {
        const stdin = new PassThrough();
        const script = `echo $$; cat >/dev/null; touch ${folder}/whole`;
        const { said, outcome } = await started(hostOf(), script, { signal: signal(), stdin });
        stdin.destroy(new Error("the download broke"));
        expect(`${await outcome}`).to.include("the download broke");
        await eventually(false, () => isRunning(hostOf(), said));
        expect((await hostOf().run(["test", "-e", `${folder}/whole`], { signal: signal() })).code).to.equal(1);
      });

      it("ends a command whose reader fails", async () => {
        let pid = "";
        const stdout = new Writable({
          write(chunk, _, done) {
            pid = `${Number.parseInt(`${chunk}`, 10)}`;
            done(new Error("the disk is full"));
          },
        });
        const run = hostOf().run(["sh", "-c", "echo $$; exec yes"], { signal: signal(), stdout });
        expect(await run.catch(String)).to.include("the disk is full");
        await eventually(false, () => isRunning(hostOf(), pid));
      });
    }

    if (drop) {
      it("fails a command whose connection drops, never repeats it, and connects again", async () => {
        const stdin = endlessInput();
        const script = `echo ran | tee -a ${folder}/runs; cat >/dev/null`;
        const { outcome } = await started(hostOf(), script, { signal: signal(), stdin });
        drop();
        expect(await outcome)
          .to.be.instanceOf(Error)
          .and.not.instanceOf(PermanentError);
        expect(`${await outcome}`).to.include(hostOf().name);
        expect(stdin.destroyed).to.equal(true);
        expect(await readFile(hostOf(), `${folder}/runs`, signal())).to.equal("ran\n");
      });

      it("connects again, unnoticed, when it was idle at the drop", async () => {
        await execute(hostOf(), ["true"], { signal: signal() });
        drop();
        expect(await execute(hostOf(), ["echo", "back"], { signal: signal() })).to.equal("back\n");
      });
    }
  });
}
