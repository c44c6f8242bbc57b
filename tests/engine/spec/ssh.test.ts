import { expect } from "chai";
import { UNKNOWN } from "../../../provider/engine/base/unknown.js";
import { section } from "../../../provider/engine/spec/properties.js";
import { machineKey, sshSchema } from "../../../provider/engine/spec/ssh.js";
import { parse, validate } from "../../../provider/engine/spec/validate.js";

const schema = section({ ssh: sshSchema.optional() });
const read = (ssh: unknown) => parse(schema, { ssh }).ssh;

const KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`;
const FINGERPRINT = `SHA256:${"a".repeat(43)}`;

describe("the ssh input", () => {
  for (const [given, meant] of [
    [undefined, undefined],
    ["box", { host: "box" }],
    [" me@10.0.0.5:2222 ", { host: "10.0.0.5", port: 2222, user: "me" }],
    ["me@corp.example@[fd00::5]:22", { host: "fd00::5", port: 22, user: "me@corp.example" }],
    ["fd00::5", { host: "fd00::5" }],
    [
      { host: "[::1]", port: "22", user: null, password: " a b \r\n", proxy: "me@gate" },
      { host: "::1", port: 22, password: " a b ", proxy: { host: "gate", user: "me" } },
    ],
  ]) {
    it(`reads ${JSON.stringify(given)}, fills in nothing, and reads its own result`, () => {
      expect(read(given)).to.deep.equal(meant);
      expect(read(meant)).to.deep.equal(meant);
    });
  }

  it("reads a host key in each of its forms", () => {
    const forms = [`${KEY} root@box\n`, `[box]:2,other ${KEY}`, `|1|c2FsdA==|aGFzaA== ${KEY}`, `${FINGERPRINT}=`];
    expect(forms.map((hostKey) => read({ host: "box", hostKey })?.hostKey)).to.deep.equal([KEY, KEY, KEY, FINGERPRINT]);
  });

  for (const [given, message] of [
    ["me:hunter2@box", /^ssh: must be "user@host:port"/],
    ["box:70000", /^ssh: must be/],
    ["-oProxyCommand=x", /^ssh: must be/],
    [7, /^ssh: must be an object/],
    [{}, /^ssh\.host: must be a host name/],
    [{ host: "me@box" }, /^ssh\.host: must be only/],
    [{ host: "box", pasword: "hunter2" }, /^ssh\.pasword: unknown property\. Did you mean "password"/],
    [{ host: "box", password: "hunter2\nmore" }, /^ssh\.password: must be one line/],
    [{ host: "box", hostKey: "hunter2" }, /^ssh\.hostKey: must be one public key/],
    [{ host: "box", hostKey: `@revoked box ${KEY}` }, /^ssh\.hostKey: /],
    [{ host: "box", proxy: { host: "gate", port: 0 } }, /^ssh\.proxy\.port: /],
  ] as const) {
    it(`refuses ${JSON.stringify(given)}`, () => {
      expect(() => read(given))
        .to.throw(message)
        .with.property("message")
        .that.does.not.include("hunter2");
    });
  }

  it("lets a preview pass with unknown values, and still checks the others", () => {
    const ssh = { host: UNKNOWN, port: UNKNOWN, hostKey: UNKNOWN, proxy: UNKNOWN };
    expect(validate(schema, { ssh })).to.equal(undefined);
    expect(() => validate(schema, { ssh: { ...ssh, user: "" } })).to.throw(/^ssh\.user: [^\n]*$/);
  });

  it("tells machines apart by host, port and jump host only", () => {
    expect(machineKey({ host: "Box", port: 22, user: "me", password: "hunter2" })).to.equal("box");
    expect(machineKey({ host: "::1", port: 2, proxy: { host: "gate", user: "me" } })).to.equal("[::1]:2 via gate");
  });
});
