import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { mock } from "node:test";
import { expect } from "chai";
import { declaredClusters } from "../../provider/cli/pulumi-preview.js";
import { quietOperation } from "../support/operation.js";
import { scratchFolder } from "../support/scratch.js";

describe("the preview that `localcluster bundle` runs", () => {
  const scratch = scratchFolder();

  it("is given up after an hour", async () => {
    writeFileSync(join(scratch.path, "pulumi"), "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
    const env = { PATH: `${scratch.path}${delimiter}${process.env.PATH}` };
    mock.timers.enable({ apis: ["setTimeout"] });
    const failure = declaredClusters(undefined, quietOperation({ env })).catch((error) => error);
    mock.timers.tick(3_600_000);
    mock.timers.reset();
    expect((await failure).message).to.contain("`pulumi preview` did not end in an hour");
  });
});
