import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { root } from "../../scripts/run.js";

describe("the example with @pulumi/kubernetes", () => {
  let cwd: string;
  before(() => {
    cwd = mkdtempSync(join(tmpdir(), "localcluster-example-"));
    for (const file of ["index.ts", "package.json"])
      cpSync(join(root, "examples/two-stacks/workload", file), join(cwd, file));
    // The package's script downloads Pulumi's plugin, which no package registry has. So there is no preview either.
    execFileSync("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd, stdio: "pipe" });
  });
  after(() => rmSync(cwd, { recursive: true }));

  it("compiles against that package's types", () => {
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "index.ts"];
    const compiler = join(root, "node_modules/typescript/bin/tsc");
    const { status, stdout } = spawnSync(process.execPath, [compiler, ...flags], { cwd, encoding: "utf8" });
    expect([status, stdout]).to.deep.equal([0, ""]);
  });
});
