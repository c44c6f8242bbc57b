import { expect } from "chai";
import { redactorFor } from "../../../provider/engine/addons/redaction.js";

describe("a server's refusal of an addon", () => {
  it("loses the keys of a secret map with its values, and keeps the names of fields", () => {
    const args = { objs: [{ spec: { data: { "key-4711": "value-4712" } } }] };
    expect(
      redactorFor({ args, secrets: [["objs", "0", "spec"]] })(new Error("data[key-4711]: bad value-4712")),
    ).to.equal("data[[secret]]: bad [secret]");
  });
});
