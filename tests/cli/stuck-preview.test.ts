import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { mock } from "node:test";
import { expect } from "chai";
import { declaredClusters } from "../../provider/cli/bundle/program.js";
import { quietOperation } from "../support/operation.js";

describe("the preview that `localcluster bundle` runs", () => {
  let folder;
  before(() => {
    folder = mkdtempSync(join(tmpdir(), "stuck-"));
  });
  after(() => rmSync(folder, { recursive: true }));

  it("is given up after an hour", async () => {
    writeFileSync(join(folder, "pulumi"), "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
    const env = { PATH: `${folder}${delimiter}${process.env.PATH}` };
    mock.timers.enable({ apis: ["setTimeout"] });
    const failure = declaredClusters(undefined, quietOperation({ env })).catch((error) => error);
    mock.timers.tick(3_600_000);
    mock.timers.reset();
    expect((await failure).message).to.contain("`pulumi preview` did not end in an hour");
  });
});
