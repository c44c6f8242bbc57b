import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { wrongImports } from "../../scripts/import-direction.js";

function objectionsTo(file: string, specifier: string) {
  const directory = mkdtempSync(join(tmpdir(), "imports-"));
  try {
    mkdirSync(dirname(join(directory, file)), { recursive: true });
    writeFileSync(join(directory, file), `import "${specifier}";`);
    return wrongImports(directory);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

describe("the import-direction check", () => {
  it("lets a resource import the engine", () => {
    expect(objectionsTo("resources/a.ts", "../engine/b.js")).to.deep.equal([]);
  });

  for (const [file, specifier] of [
    ["engine/a.ts", "../resources/b.js"],
    ["engine/a.ts", "@pulumi/pulumi"],
    ["engine/addons/a.ts", "../cluster/b.js"],
    ["agent/a.ts", "semver"],
  ]) {
    it(`objects when ${file} imports ${specifier}`, () => {
      expect(objectionsTo(file, specifier)).to.have.length(1);
    });
  }
});
