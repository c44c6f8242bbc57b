import { expect } from "chai";
import { UNKNOWN } from "../../../provider/engine/base/unknown.js";
import { clusterNodeSchema } from "../../../provider/engine/spec/node.js";
import { parse, validate } from "../../../provider/engine/spec/validate.js";

const read = (firewall: unknown) => parse(clusterNodeSchema, { firewall }).firewall;

describe("a node's firewall", () => {
  it("is on, off, or wider, in any spelling", () => {
    const given = [undefined, true, "false", {}, { allowFrom: [] }];
    expect(given.map(read)).to.deep.equal([undefined, true, false, true, true]);
    expect(read({ allowFrom: ["2001:DB8::7", " 203.0.113.0/24", "0.0.0.0/0", "2001:db8::7/128"] })).to.deep.equal({
      allowFrom: ["0.0.0.0/0", "2001:db8::7/128", "203.0.113.0/24"],
    });
  });

  it("may be unknown in a preview", () => {
    for (const firewall of [UNKNOWN, { allowFrom: UNKNOWN }, { allowFrom: [UNKNOWN] }])
      expect(validate(clusterNodeSchema, { firewall })).to.equal(undefined);
  });

  for (const [firewall, message] of [
    ["open", /^firewall: must be true, false or \{ allowFrom/],
    [["10.0.0.0/8"], /^firewall: must be true, false or \{ allowFrom/],
    [{ allowfrom: [] }, /^firewall\.allowfrom: .*Did you mean "allowFrom"/],
    [{ allowFrom: "10.0.0.0/8" }, /^firewall\.allowFrom: must be a list/],
    [{ allowFrom: ["10.0.0.0/8", "office.example"] }, /^firewall\.allowFrom\[1\]: .*is not a subnet/],
    [{ allowFrom: ["10.0.0.0/8 -j ACCEPT"] }, /^firewall\.allowFrom\[0\]: .*is not a subnet/],
    [{ allowFrom: ["fe80::1%eth0"] }, /^firewall\.allowFrom\[0\]: .*is not a subnet/],
    [{ allowFrom: ["203.0.113.5/24"] }, /^firewall\.allowFrom\[0\]: .*"203\.0\.113\.0\/24"/],
  ] as const) {
    it(`refuses ${JSON.stringify(firewall)}`, () => expect(() => read(firewall)).to.throw(message));
  }
});
