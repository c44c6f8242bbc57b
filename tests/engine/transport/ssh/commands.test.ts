import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "chai";
import { execute, type Host } from "../../../../provider/engine/transport/host.js";
import { keepAlive } from "../../../../provider/engine/transport/ssh/connection.js";
import { dial } from "../../../../provider/engine/transport/ssh/dial.js";
import { logIn } from "../../../../provider/engine/transport/ssh/login.js";
import { routeTo } from "../../../../provider/engine/transport/ssh/route.js";
import { typeScript } from "../../../../scripts/run.js";
import { eventually } from "../../../support/waiting.js";
import { endlessInput, hostContract, isRunning, started } from "../contract.js";
import { failureOf, signal, useMachine, whoIs } from "./machine.js";

describe("commands by SSH", () => {
  const machine = useMachine();

  for (const [title, user, isJumped] of [
    ["as root", "root", false],
    ["through sudo with a password, behind a jump host", "typist", true],
  ] as const) {
    describe(title, () => {
      let host: Host;
      let relay: Awaited<ReturnType<typeof machine.relay>>;

      before(async () => {
        relay = await machine.relay();
        const { port } = relay;
        const way = isJumped ? { proxy: machine.access({ port }), password: machine.password } : { port };
        host = machine.host({ user, ...way });
      });

      hostContract(() => host, { drop: () => relay.drop(), endsCancelled: true });
    });
  }

  for (const user of ["deploy", "fish", "tcsh"]) {
    it(`is not misled by the shell of "${user}", whose start-up file prints`, async () => {
      const words = ["a\nb", "it's", "\\", "\\'", "!x", "$(id)", "{a,b}", ""];
      const result = await machine.host({ user }).run(["printf", "%s|", ...words], { signal: signal() });
      expect(result).to.deep.equal({ code: 0, stdout: `${words.join("|")}|`, stderr: "" });
    });
  }

  it("gives a command root's environment, whoever logs in", async () => {
    const script = "id -u; pwd; umask; echo $HOME $LC_ALL; command -v nologin";
    expect(await execute(machine.host({ user: "deploy" }), ["sh", "-c", script], { signal: signal() })).to.equal(
      `0\n/\n0022\n${machine.path("home/root")} C.UTF-8\n/usr/sbin/nologin\n`,
    );
  });

  it("reports a missing program, and a signal, as a shell does", async () => {
    const host = machine.host({ user: "deploy" });
    expect((await host.run(["no-such-program"], { signal: signal() })).code).to.equal(127);
    expect((await host.run(["sh", "-c", "kill -KILL $$"], { signal: signal() })).code).to.equal(137);
  });

  describe("sudo", () => {
    for (const user of ["root", "deploy", "typist"]) {
      it(`never hands the password of "${user}" to the command`, async () => {
        const host = machine.host({ user, password: machine.password });
        expect(await execute(host, ["cat"], { signal: signal() })).to.equal("");
        expect(await execute(host, ["cat"], { signal: signal(), stdin: Readable.from(["go\n"]) })).to.equal("go\n");
      });
    }

    it("leaves the password out of command lines and the command's environment", async () => {
      const controller = new AbortController();
      const host = machine.host({ user: "typist", password: machine.password });
      await started(host, "echo; sleep 600 # watched", controller);
      const commandLine = (pid: string) => {
        try {
          return readFileSync(`/proc/${pid}/cmdline`, "utf8");
        } catch {
          return "";
        }
      };
      const listing = readdirSync("/proc").filter(Number).map(commandLine).join("\n");
      const seen = listing + (await execute(host, ["env"], { signal: signal() }));
      controller.abort();
      expect(/sudo.*# watched/.test(seen)).to.equal(true);
      expect(seen.includes(machine.password.slice(-24))).to.equal(false);
    });

    it("asks for the password that it needs", async () => {
      expect(await failureOf(machine.host({ user: "typist" }))).to.match(
        /^sudo: ssh\.password: sudo asks "typist" on worker \(127\.0\.0\.1:\d+\) for a password/,
      );
    });

    it("refuses a wrong password without quoting it", async () => {
      const failure = await failureOf(machine.host({ user: "typist", password: "hunter2" }));
      expect(failure)
        .to.match(/^sudo: ssh\.password: sudo does not accept it/)
        .and.not.include("hunter2");
    });

    it("says why sudoers turns a user away", async () => {
      const { password } = machine;
      expect(await failureOf(machine.host({ user: "guest", password }))).to.match(/^sudo: ssh\.user: .*not allowed/);
      expect(await failureOf(machine.host({ user: "terminal" }))).to.match(/^sudo: ssh\.user: .*must have a tty/);
    });

    it("says when there is none", async () => {
      machine.run(["mv", "/usr/bin/sudo", "/usr/bin/sudo.away"]);
      const failure = await failureOf(machine.host({ user: "typist" })).finally(() =>
        machine.run(["mv", "/usr/bin/sudo.away", "/usr/bin/sudo"]),
      );
      expect(failure).to.match(/^sudo: ssh\.user: .* there is no sudo/);
    });

    it("tells an account with no shell from a refusal by sudo", async () => {
      expect(await failureOf(machine.host({ user: "sshd" }))).to.match(/^configuration: ssh\.user: .*not available/);
    });
  });

  describe("the connection", () => {
    it("is made at the first command, shared, and closed on request", async () => {
      const relay = await machine.relay();
      const host = machine.host({ port: relay.port });
      host.location();
      expect(relay.connections).to.equal(0);
      await Promise.all([whoIs(host), whoIs(host)]);
      await whoIs(host);
      expect(relay.connections).to.equal(1);
      host.close();
      await eventually(true, async () => relay.isIdle());
      expect(await whoIs(host)).to.equal("root");
    });

    it("makes do with a server that allows one session", async () => {
      const host = machine.host({ port: await machine.sshd("MaxSessions 1") });
      expect(await Promise.all([1, 2, 3, 4].map(() => whoIs(host)))).to.deep.equal(Array(4).fill("root"));
    });

    it("frees the session of a command that left its input unread", async () => {
      const host = machine.host({ port: await machine.sshd("MaxSessions 1") });
      const stdin = Readable.from([Buffer.alloc(2 ** 24)]);
      expect(await execute(host, ["head", "--bytes=1"], { signal: signal(), stdin })).to.equal("\0");
      expect(await whoIs(host)).to.equal("root");
    });

    it("never starts a command that was cancelled in the queue", async () => {
      const host = machine.host();
      const [busy, queued] = [new AbortController(), new AbortController()];
      await Promise.all(Array.from({ length: 8 }, () => started(host, "echo; sleep 600", busy)));
      const run = host.run(["touch", machine.path("queued")], queued).catch(String);
      await new Promise(setImmediate);
      queued.abort();
      expect(await run).to.match(/abort/i);
      busy.abort();
      expect((await host.run(["test", "-e", machine.path("queued")], { signal: signal() })).code).to.equal(1);
    });

    it("ends a cancelled command by force, though the host is closed at once", async () => {
      const [host, controller] = [machine.host({ user: "deploy" }), new AbortController()];
      const { said } = await started(host, "trap '' TERM; echo $$; sleep 600", controller);
      controller.abort();
      host.close();
      const watcher = machine.host();
      await eventually(false, () => isRunning(watcher, said));
    });

    it("holds back the input, and the output, while the reader is stuck", async () => {
      const [host, controller, stdin] = [machine.host(), new AbortController(), endlessInput()];
      const stdout = new Writable({ write: () => undefined });
      const run = host.run(["cat"], { signal: controller.signal, stdin, stdout }).catch(String);
      let [taken, before] = [0, -1];
      stdin.pause().on("data", (chunk) => {
        taken += chunk.length;
      });
      await eventually(true, async () => {
        await whoIs(host);
        const isStill = stdout.writableLength > 0 && taken === before;
        before = taken;
        return isStill || taken > 2 ** 26;
      });
      controller.abort();
      await run;
      expect(taken).to.be.below(2 ** 26);
    });

    it("does not keep the process alive when it is idle", async () => {
      const [node, ...args] = typeScript(fileURLToPath(new URL("one-command.ts", import.meta.url)));
      const access = JSON.stringify(machine.access({ proxy: machine.access() }));
      const { stdout } = await promisify(execFile)(node, [...args, access], { env: { HOME: machine.home() } });
      expect(JSON.parse(stdout)).to.deep.equal({ output: "done\n", holding: [] });
    });

    it("sends keepalives that sshd answers, and notices when it stops", async () => {
      const relay = await machine.relay();
      const environment = { env: { HOME: machine.home() }, projectDirectory: "/" };
      const { target } = routeTo("worker", machine.access({ port: relay.port }), environment);
      const login = await logIn(target, (limited) => dial(target, limited), {}, environment, signal());
      let [answers, silences] = [0, 0];
      login.stream.on("data", () => answers++);
      const stop = keepAlive(login, 10, () => silences++);
      await eventually(true, async () => answers > 10);
      relay.freeze();
      silences = 0;
      await eventually(true, async () => silences > 0);
      stop();
      login.client.destroy();
    });
  });
});
