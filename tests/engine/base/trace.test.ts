import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { traced } from "../../../provider/engine/base/trace.js";
import { quietOperation } from "../../support/operation.js";

describe("LOCALCLUSTER_TRACE", () => {
  let directory: string;
  before(() => {
    directory = mkdtempSync(join(tmpdir(), "trace-"));
  });
  after(() => rmSync(directory, { recursive: true }));

  it("gets a line for each task, a failed one too, and none of its error", async () => {
    const file = join(directory, "trace");
    const operation = quietOperation({ env: { LOCALCLUSTER_TRACE: file } });
    expect(await traced(operation, "good", async () => 1)).to.equal(1);
    expect(await traced(operation, "bad", () => Promise.reject(new Error("no"))).catch(String)).to.equal("Error: no");
    const spans = readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(spans.map(({ name }) => name)).to.deep.equal(["good", "bad"]);
    for (const span of spans) expect(span).to.have.all.keys("name", "start", "end", "peakBytes");
  });

  it("costs the task nothing but a warning when it cannot be written", async () => {
    const warnings = [];
    const operation = quietOperation({ env: { LOCALCLUSTER_TRACE: directory }, warn: (text) => warnings.push(text) });
    expect(await traced(operation, "good", async () => 1)).to.equal(1);
    expect(warnings.join()).to.match(/^LOCALCLUSTER_TRACE: .* Name a file that can be written\.$/);
  });
});
