import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { currentApi, recordedApi, typeLines } from "../../scripts/api-report.js";

const without = (lines: string[], others: string[]) => lines.filter((line) => !others.includes(line));

describe("the public API", () => {
  let current;
  before(() => {
    current = currentApi();
  });

  it("still has all that its report promises", () => {
    expect(without(recordedApi(), current)).to.deep.equal([]);
  });

  it("has nothing that its report lacks (`npm run docs` adds it)", () => {
    expect(without(current, recordedApi())).to.deep.equal([]);
  });
});

describe("the report of an API", () => {
  const BEFORE = `export interface BoxArgs { size?: number | string; lid?: { hinges: ("brass" | "steel")[] } }
    export declare class Box { constructor(args?: BoxArgs); readonly weight: number }`;
  let folder, promised;
  function linesOf(source: string) {
    writeFileSync(join(folder, "index.d.ts"), source);
    return typeLines(join(folder, "index.d.ts"));
  }
  before(() => {
    folder = mkdtempSync(join(tmpdir(), "localcluster-api-"));
    promised = linesOf(BEFORE);
  });
  after(() => rmSync(folder, { recursive: true }));

  const breaks = {
    "a narrower argument": ["number | string", "number"],
    "a choice less, deep inside": [' | "steel"', ""],
    "an argument that becomes required": ["size?", "size"],
    "a new required argument": ["size?", "colour: string; size?"],
    "an output that may be missing": ["weight:", "weight?:"],
    "a constructor that needs more": ["args?", "args"],
  };
  for (const [name, [from, to]] of Object.entries(breaks)) {
    it(`loses a line to ${name}`, () => {
      expect(without(promised, linesOf(BEFORE.replace(from, to)))).to.have.length(1);
    });
  }

  it("only gains lines from a wider argument, an optional one and a new output", () => {
    const wider = BEFORE.replace("size?:", "colour?: string; size?: null |").replace(
      "readonly",
      "age: number; readonly",
    );
    const lines = linesOf(wider);
    expect(lines)
      .to.include.members(promised)
      .and.have.length(promised.length + 3);
  });
});
