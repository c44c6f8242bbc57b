import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { wrongImports } from "../../scripts/import-direction.js";

function problemsWith(file: string, specifier: string) {
  const directory = mkdtempSync(join(tmpdir(), "imports-"));
  try {
    mkdirSync(dirname(join(directory, file)), { recursive: true });
    writeFileSync(join(directory, file), `import "${specifier}";`);
    return wrongImports(directory);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

describe("the import check", () => {
  for (const [file, specifier] of [
    ["resources/a.ts", "../engine/index.js"],
    ["engine/cluster/a.ts", "../drivers/driver.js"],
    ["engine/drivers/index.ts", "./docker/a.js"],
    ["engine/drivers/docker/a.ts", "./b.js"],
  ]) {
    it(`lets ${file} import ${specifier}`, () => {
      expect(problemsWith(file, specifier)).to.deep.equal([]);
    });
  }

  for (const [file, specifier] of [
    ["engine/base/a.ts", "../../resources/b.js"],
    ["engine/base/a.ts", "@pulumi/pulumi"],
    ["engine/addons/a.ts", "../cluster/b.js"],
    ["engine/node/a.ts", "../index.js"],
    ["engine/loose.ts", "./base/a.js"],
    ["resources/a.ts", "../engine/base/errors.js"],
    ["cli/a.ts", "../resources/b.js"],
    ["engine/cluster/a.ts", "../drivers/docker/b.js"],
    ["engine/drivers/qemu/a.ts", "../docker/b.js"],
    ["agent/a.ts", "semver"],
    ["agent/a.ts", "../engine/base/errors.js"],
  ]) {
    it(`fails when ${file} imports ${specifier}`, () => {
      expect(problemsWith(file, specifier)).to.have.length(1);
    });
  }
});
