// The scripts and the TypeScript name the same paths, programs, units and variables. A change to one side alone fails here.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { filesFor } from "../../../provider/engine/node/node-files.js";
import { PATHS } from "../../../provider/engine/node/paths.js";
import { root } from "../../../scripts/run.js";

const textsOf = (pattern: string) =>
  globSync(pattern, { cwd: root }).map((file) => readFileSync(join(root, file), "utf8"));
const found = (text: string, pattern: RegExp) =>
  [...new Set([...text.matchAll(pattern)].map(([, name]) => name))].sort();
const without = (names: string[], others: string[]) => names.filter((name) => !others.includes(name));

/** A script's own variables for folders are put in, and braces expanded. */
function expanded(script: string) {
  let text = script.replace(/\$\(dirname "\$0"\)|\$\{0%\/\*\}/g, PATHS.programs);
  for (let pass = 0; pass < 2; pass++) {
    for (const [, name, path] of text.matchAll(/\b([a-z]+)=(\/[\w/.-]+)/g))
      text = text.replaceAll(`$${name}/`, `${path}/`);
  }
  return text.replace(/(\/[\w/]+\/)\{([\w,-]+)\}/g, (_, folder, names) => folder + names.replaceAll(",", ` ${folder}`));
}

const withPrograms = (source: string) =>
  /import \{[^}]*\bprogram\b/.test(source)
    ? source.replace(/\bprogram\("([\w./-]+)"\)/g, `${PATHS.programs}/$1`)
    : source;

const SCRIPTS = textsOf("provider/node-files/**").map(expanded).join("\n");
const SOURCE = [...textsOf("provider/**/*.ts").map(withPrograms), ...Object.values(PATHS)]
  .join("\n")
  .replace(/\$\{PATHS\.(\w+)\}/g, (_, key) => PATHS[key]);

const namesIn = (folder: string, text: string) =>
  found(text, new RegExp(`${folder}/([a-z][\\w.-]*\\w)(?![\\w.$-])`, "g"));

describe("the node's scripts and the engine", () => {
  const installed = [...filesFor("container"), ...filesFor("machine")].map(({ path }) => path);

  it("run only programs that are installed", () => {
    const named = found(SCRIPTS + SOURCE, new RegExp(`(${PATHS.programs}/[\\w./-]*\\w)(?![\\w./$-])`, "g"));
    expect(named).to.have.length.above(40);
    const writtenLater = ["containerd", "ctr", "files.tar", "roots.pem", "version"];
    expect(without(named, installed).map((path) => basename(path))).to.have.members(writtenLater);
  });

  it("name only units that are installed", () => {
    const lines = `${SCRIPTS}\n${SOURCE}`
      .split("\n")
      .filter((line) => /systemctl|restartKubelet|UNIT|^After|unit in/.test(line));
    const units = installed.filter((path) => path.endsWith(".service")).map((path) => basename(path, ".service"));
    expect(found(lines.join("\n"), /\b(localcluster-[a-z]+)/g)).to.have.members([
      ...new Set(without(units, ["kubelet"])),
    ]);
  });

  /** For each folder, the names that only the scripts use, and those that only the engine and the agent use. */
  const UNSHARED = {
    "/var/lib/localcluster": [
      "added images kubelet-checkpoint.tar kubernetes machine-id old-registries release set-aside",
      "before-upgrade components.json discovery.conf kubelet-trial.yaml runtimes secrets-key snapshot",
    ],
    "/etc/localcluster": [
      "equipped firewalld.rules",
      "authorities containerd.toml cri-o-policy.json cri-o.toml docker.json nvidia.asc sidecar",
    ],
    "/run/localcluster": ["nvidia-parameters original-sysctls resolver-address swaps", "containerd cri-o docker"],
  };
  for (const [folder, [ofScripts, ofSource]] of Object.entries(UNSHARED)) {
    it(`agree on the names in ${folder}`, () => {
      const [scripts, source] = [SCRIPTS, SOURCE].map((text) => namesIn(folder, text));
      expect({
        ofScripts: without(scripts, source).join(" "),
        ofSource: without(source, scripts).join(" "),
      }).to.deep.equal({
        ofScripts,
        ofSource,
      });
    });
  }

  it("agree on the keys of the node's record", () => {
    const keys = found(textsOf("provider/engine/node/record.ts")[0], /readonly (\w+)\?/g);
    const used = [
      ...namesIn(PATHS.record, SCRIPTS + SOURCE),
      ...found(SCRIPTS, /(?<!\/var\/lib\/localcluster)\/record" (\w+)/g),
    ];
    expect(used).to.include.members(["suspended", "machine", "equipment"]);
    expect(keys).to.include.members(used);
  });

  it("agree on the variables in the settings files", () => {
    const written = found(found(SOURCE, /shellVariables\(\{(.*?)\}\);/gs).join("\n"), /\b([A-Z][A-Z_\d]+):/g);
    expect(written).to.have.length.above(10);
    expect(found(SCRIPTS, /\$\{?([A-Z][A-Z_\d]+)/g)).to.include.members(written);
  });
});
