import { expect } from "chai";
import { byteReporter } from "../../../provider/engine/base/progress.js";
import { quietOperation } from "../../support/operation.js";

describe("a transfer's progress", () => {
  function linesFor(size: number, chunks: number[]) {
    const lines: string[] = [];
    chunks.forEach(byteReporter(quietOperation({ status: (line) => lines.push(line) }), "downloading a", size));
    return lines;
  }

  it("has no line below a megabyte", () => {
    expect(linesFor(320_000, [20_000, 300_000])).to.deep.equal([]);
  });

  it("starts at the first megabyte", () => {
    expect(linesFor(60e6, [600_000, 600_000])).to.deep.equal(["downloading a: 1 of 60 MB"]);
  });
});
