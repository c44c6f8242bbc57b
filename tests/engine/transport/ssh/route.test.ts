import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "chai";
import type { SshAccess } from "../../../../provider/engine/spec/ssh.js";
import { SshError } from "../../../../provider/engine/transport/ssh/errors.js";
import { routeTo } from "../../../../provider/engine/transport/ssh/route.js";

describe("ssh_config", () => {
  let home: string;

  beforeEach(() => {
    home = mkdtempSync(join(tmpdir(), "home (1) "));
  });

  afterEach(() => rmSync(home, { recursive: true }));

  function route(config: string, access: SshAccess = { host: "box" }, others: Record<string, string> = {}) {
    for (const [name, text] of Object.entries({ config, ...others })) {
      mkdirSync(dirname(join(home, ".ssh", name)), { recursive: true });
      writeFileSync(join(home, ".ssh", name), text);
    }
    return routeTo("worker", access, { env: { USERPROFILE: home }, projectDirectory: home });
  }

  it("leaves ssh's defaults when it says nothing", () => {
    expect(route("").target).to.include({ hostName: "box", port: 22, user: userInfo().username, knownAs: "box" });
  });

  it("does not apply to a machine that we have made", () => {
    expect(route("Host * !bastion\n ProxyJump bastion").jumps).to.have.length(1);
    const environment = { env: { USERPROFILE: home }, projectDirectory: home, ignoresSshConfig: true };
    expect(routeTo("vm", { host: "127.0.0.1" }, environment).jumps).to.deep.equal([]);
  });

  it("gives each keyword its first value, in any spelling, and yields to the inputs", () => {
    const config =
      'Host box?\r\n Port 1\r\nHost b* !bad\r\n\thostname=%h.lan # note\r\n PORT 2\r\n User "a b"\r\nHost *\r\n Port 3';
    expect(route(config).target).to.include({ hostName: "box.lan", port: 2, user: "a b", knownAs: "[box.lan]:2" });
    expect(route(config, { host: "bad" }).target).to.include({ hostName: "bad", port: 3 });
    expect(route(config, { host: "box", port: 22, user: "me" }).target).to.include({ port: 22, user: "me" });
  });

  it("collects identity files, and fills in their tokens", () => {
    expect(route('IdentityFile "~/my keys/%r@%h"\nHost box\n User me\n IdentityFile %d/b').target.identityFiles).to.eql(
      [join(home, "my keys", "me@box"), join(home, "b")],
    );
  });

  it("reads included files in order, and only for the hosts that include them", () => {
    const config = "Include missing conf.d/*\nHost other\n Include ~/.ssh/other\nHost box\n Include own\n User me";
    const files = { "conf.d/b": "Port 2", "conf.d/a": "Host box\nPort 1", other: "User no", own: "HostName h\nHost x" };
    expect(route(config, undefined, files).target).to.include({ port: 1, hostName: "h", user: "me" });
  });

  it("follows Match, and never its exec", () => {
    const config = `Match exec "exit 0"\n Port 1\nMatch !exec "exit 1"\n Port 2\nMatch final host real\n User late
      Host box\n HostName real\nMatch host x,real originalhost box !user nobody\n Port 3`;
    expect(route(config).target).to.include({ port: 3, user: "late" });
  });

  it("lets only the first of a chain have a jump host of its own", () => {
    const config = "Host box\n ProxyJump a,ssh://me@[::1]:2\nHost a\n ProxyJump z\nHost ::1\n ProxyJump y";
    expect(route(config).jumps.map(({ hostName, port }) => `${hostName} ${port}`)).to.eql(["z 22", "a 22", "::1 2"]);
  });

  it("passes over a ProxyCommand that is overruled", () => {
    const command = "Host box\n ProxyCommand nc %h %p";
    expect(route(`ProxyJump none\n${command}`).jumps).to.have.length(0);
    expect(route(command, { host: "box", proxy: { host: "gate" } }).jumps).to.have.length(1);
  });

  for (const [config, message] of [
    ["ProxyCommand nc %h %p", /^ssh\.proxy: for worker \(box\), .*ProxyCommand.*Use ProxyJump/],
    ["ProxyJump gate", /^ssh\.proxy: .*circle/],
    ["ProxyJump a:b", /^ssh\.proxy: .*cannot be read/],
    ["Port many", /^ssh\.port: /],
    ["Include config", /includes itself/],
    ['SetEnv "TOKEN=hunter2', /^(?!.*hunter2).*a quote is not closed/],
  ] as const) {
    it(`refuses ${config}`, () => {
      expect(() => route(config))
        .to.throw(SshError, message)
        .with.property("kind", "configuration");
    });
  }
});
