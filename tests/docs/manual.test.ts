import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { clusterProblems } from "../../provider/engine/spec/cluster-problems.js";
import { parse } from "../../provider/engine/spec/validate.js";
import { root } from "../../scripts/run.js";
import { typeErrors } from "./type-errors.js";

const PAGES = globSync(["README.md", "CHANGELOG.md", "sdk-docs/*.md", "examples/README.md"], { cwd: root });
const read = (page: string) => readFileSync(join(root, page), "utf8");
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, inside]) => inside);

const IMPORTS = 'import { Addon, ClusterNode, LocalCluster } from "pulumi-localcluster";';
const GIVEN = `declare const config: import("@pulumi/pulumi").Config; declare const cluster: LocalCluster;`;
const asArguments = (code: string) => `new LocalCluster("c", { ${code} });`;

/** A block is a whole program, some statements, a cluster's arguments, or spellings of a node's `ssh`. */
function programOf(code: string) {
  if (code.startsWith("import ")) return code;
  const nodes = captured(code, /^(ssh: .*)$/gm).map((line) => `{ ${line} }`);
  const body = nodes.length > 0 ? asArguments(`workers: [${nodes}]`) : /^\w+:/.test(code) ? asArguments(code) : code;
  return `${IMPORTS} ${GIVEN} {\n${body}\n}`;
}

const SETTINGS_FOR_MOVERS = captured(read("sdk-docs/moving.md"), /`(\w+: [^`]+)`/g);

describe("the manual", () => {
  it("has code that compiles against the package's types", () => {
    const blocks = PAGES.flatMap((page) =>
      captured(read(page), /^```ts\r?\n(.*?)^```/gms).map((code, index) => [
        `${page}.${index + 1}.ts`,
        programOf(code),
      ]),
    );
    const settings = SETTINGS_FOR_MOVERS.map((code, index) => [`sdk-docs/moving.${index + 1}.ts`, programOf(code)]);
    const errors = typeErrors({ ...Object.fromEntries([...blocks, ...settings]), "wrong.ts": programOf("wrokers: 1") });
    expect(blocks).to.have.length.above(10);
    expect(errors, errors.join("\n")).to.have.length(1);
    expect(errors[0]).to.match(/^wrong\.ts: .*wrokers/);
  });

  it("maps the settings of kind and minikube to arguments that are accepted", () => {
    expect(SETTINGS_FOR_MOVERS).to.have.length.above(30);
    for (const code of SETTINGS_FOR_MOVERS) {
      const spec = parse(clusterSchema, new Function(`return { ${code} }`)());
      expect(clusterProblems(spec, "dev", "1.34.3"), code).to.deep.equal([]);
    }
  });

  it("links only to files and headings that exist", () => {
    const anchorsIn = (page: string) =>
      captured(read(page), /^#+ (.*)/gm).map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    for (const page of PAGES) {
      for (const link of captured(read(page), /\]\((?!https?:)([^)]+)\)/g)) {
        const [file, anchor] = link.split("#");
        const target = file ? join(dirname(page), file) : page;
        expect(existsSync(join(root, target)), `${page}: ${link}`).to.equal(true);
        if (anchor) expect(anchorsIn(target), `${page}: ${link}`).to.include(anchor);
      }
    }
  });
});
