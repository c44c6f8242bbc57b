import { expect } from "chai";
import { redactorFor } from "../../provider/resources/providers/addon-secrets.js";

describe("a server's refusal of an addon", () => {
  it("loses the keys of a secret map with its values, and keeps the names of fields", () => {
    const props = { objs: [{ spec: { data: { "key-4711": "value-4712" } } }], __secrets: [["objs", "0", "spec"]] };
    expect(redactorFor(props)(new Error("data[key-4711]: bad value-4712"))).to.equal("data[[secret]]: bad [secret]");
  });
});
