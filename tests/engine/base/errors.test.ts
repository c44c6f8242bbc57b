import { expect } from "chai";
import { causeOf, codeOf, InputError, messageOf, stacksOf } from "../../../provider/engine/base/errors.js";

describe("an error with causes", () => {
  const refused = Object.assign(new Error("refused"), { code: "ECONNREFUSED", request: { password: "hunter22" } });
  const both = "a: fetch failed: refused\nb: too slow";
  const errors = [new TypeError("fetch failed", { cause: refused }), new Error("too slow")];
  const error = new InputError([both], { cause: causeOf(errors, both) });

  it("says nothing twice", () => {
    expect(messageOf(error)).to.equal(both);
  });

  it("has a system's code only where a library has hidden one", () => {
    expect(codeOf(errors[0])).to.equal("ECONNREFUSED");
    expect(codeOf(new Error("Waited 60 s: refused", { cause: refused }))).to.equal(undefined);
  });

  it("shows each with its stack for debugging, and no other field", () => {
    const parts = stacksOf(error).split("\nCaused by: ");
    expect(parts.map((part) => part.split("\n")[0])).to.deep.equal([
      "Error: a: fetch failed: refused",
      "AggregateError: a: fetch failed: refused",
      "TypeError: fetch failed",
      "Error: refused",
      "Error: too slow",
    ]);
    for (const part of parts) expect(part).to.match(/\n +at .*errors\.test\.ts/);
    expect(stacksOf(error)).not.to.include("hunter22");
  });

  it("shows a cause that is text only for debugging", () => {
    const redacted = new Error("it failed", { cause: "Error: [secret] was refused" });
    expect(messageOf(redacted)).to.equal("it failed");
    expect(stacksOf(redacted)).to.include("\nCaused by: Error: [secret] was refused");
  });
});
