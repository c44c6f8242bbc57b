import { expect } from "chai";
import { editCorefile } from "../../../provider/engine/kubernetes/corefile.js";

const corefile = (...lines: string[]) =>
  [
    "other.test:53 {",
    "    hosts {",
    "        192.0.2.1 a.other.test",
    "    }",
    "}",
    ".:53 {",
    "    errors",
    ...lines,
    "    cache 30 {",
    "       disable success cluster.local",
    "    }",
    "}",
    "",
  ].join("\n");
const ON = { logsQueries: true, machine: "172.17.0.1" };
const rootOf = (text: string) => text.slice(text.indexOf(".:53 {"));

describe("the Corefile", () => {
  const forms = {
    "no hosts block": corefile(),
    "a hosts block": corefile("    hosts { # mine", "        192.0.2.7 mine.test", "        fallthrough", "    }"),
    "a hosts file": corefile("    hosts /etc/mine # mine"),
    "a block on one line": corefile("    hosts { fallthrough }"),
    CRLF: corefile().replaceAll("\n", "\r\n"),
  };
  for (const [form, text] of Object.entries(forms)) {
    it(`with ${form} gets the machine once, in one hosts block, however often it is edited`, () => {
      const edited = editCorefile(editCorefile(text, { ...ON, machine: "172.17.0.9" }), ON);
      expect(editCorefile(edited, ON)).to.equal(edited);
      expect(rootOf(edited)).to.match(/\n +hosts .*\{.*\n +172\.17\.0\.1 host\.localcluster\.internal/);
      expect(rootOf(edited).match(/hosts |host\.local|log /g)).to.deep.equal(["log ", "hosts ", "host.local"]);
      expect(edited.split("{").length).to.equal(edited.split("}").length);
      expect(edited.split(/\s+/)).to.include.members(text.split(/\s+/));
    });
  }

  it("is as it was once our settings are off", () => {
    for (const text of [forms["no hosts block"], forms["a hosts block"]]) {
      expect(editCorefile(editCorefile(text, ON), { logsQueries: false })).to.equal(text);
    }
  });

  it("has each of extraHosts, and loses one that is taken out, though the user shares our block", () => {
    const extraHosts = [
      { name: "a.test", address: "2001:db8::1" },
      { name: "b.test", address: "host-gateway" },
    ];
    const shared = editCorefile(corefile(), { ...ON, extraHosts }).replace(
      / +fallthrough/,
      "  192.0.2.7 mine.test\n$&",
    );
    const entriesOf = (text: string) => rootOf(text).match(/\S+ \w+\.test/g);
    expect(entriesOf(shared)).to.deep.equal(["2001:db8::1 a.test", "172.17.0.1 b.test", "192.0.2.7 mine.test"]);
    expect(entriesOf(editCorefile(shared, { ...ON, extraHosts: extraHosts.slice(1) }))).to.deep.equal([
      "172.17.0.1 b.test",
      "192.0.2.7 mine.test",
    ]);
  });

  it("keeps an entry that the user has put in our block", () => {
    const shared = editCorefile(corefile(), ON).replace(/ +fallthrough/, "  192.0.2.7 mine.test\n$&");
    const edited = editCorefile(shared, ON);
    expect(rootOf(edited)).to.match(/hosts \{\n.*host\.localcluster.*\n.*mine\.test\n +fallthrough\n +\}/);
    expect(editCorefile(edited, ON)).to.equal(edited);
  });

  it("gives up our block for one that the user adds", () => {
    const both = editCorefile(corefile(), ON).replace("    errors\n", "    hosts {\n  192.0.2.7 mine.test\n    }\n");
    expect(rootOf(editCorefile(both, ON)).match(/hosts /g)).to.have.length(1);
  });
});
