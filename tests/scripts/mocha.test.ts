import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { root, typeScript } from "../../scripts/run.js";
import { scratchFolder } from "../support/scratch.js";

const PASSES = 'it("passes", () => {}); it.skip("waits");';
const FAILS = 'it("fails", () => { throw new Error("the reason"); });';
const DIES = 'it("dies", () => process.kill(process.pid, "SIGKILL"));';

describe("runs of Mocha side by side", () => {
  const scratch = scratchFolder();

  function sideBySide(...suites: string[]) {
    const files = suites.map((suite, index) => {
      writeFileSync(join(scratch.path, `${index}.cjs`), suite);
      return [join(scratch.path, `${index}.cjs`)];
    });
    writeFileSync(
      join(scratch.path, "main.mjs"),
      `import { mochaSideBySide } from ${JSON.stringify(new URL("../../scripts/mocha.ts", import.meta.url))};
      process.exitCode = await mochaSideBySide(...${JSON.stringify(files)});`,
    );
    const [command, ...args] = typeScript(join(scratch.path, "main.mjs"));
    const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: "utf8" });
    return { ending: [status, stdout.trimEnd().split("\n").at(-1)], stdout };
  }

  it("pass when all do, and add up their totals", () => {
    expect(sideBySide(PASSES, PASSES, PASSES).ending).to.deep.equal([0, "3 passed, 0 failed, 3 skipped"]);
  });

  it("fail when either does, and show why", () => {
    for (const { ending, stdout } of [sideBySide(FAILS, PASSES), sideBySide(PASSES, FAILS)]) {
      expect(ending).to.deep.equal([1, "1 passed, 1 failed, 1 skipped"]);
      expect(stdout).to.include("the reason");
    }
  });

  it("fail when one is killed", () => {
    expect(sideBySide(PASSES, DIES).ending).to.deep.equal([1, "1 passed, 1 failed, 1 skipped"]);
  });
});
