// kubectl decides what a file means. It keeps an extension's content whole, so any value can stand there.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { toJson, toYaml } from "../../../../provider/engine/base/yaml.js";
import { mergeInto, removeFrom } from "../../../../provider/engine/cluster/kubeconfig/entries.js";
import { kubeconfigFile } from "../../../../provider/engine/spec/kubeconfig-file.js";
import { sampleIdentity } from "../../../support/identity.js";
import { quietOperation } from "../../../support/operation.js";
import { needProgram } from "../../../support/programs.js";

const SEED = 1;
const WORDS = `yes No on OFF y n true 0644 0o17 0O17 089 0x1F 0X1f 0b11 0b-1 1_0e1 1e3 1_000 +1 -0 1.0 1. .5 .5_0 ._5 1:30
  2024-01-02 2024-01-02T03:04:05Z 9007199254740993 18446744073709551615 123456789012345678901234 1e999 = é a:b a#b`;
const spelledFrom = (parts: string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...parts), minLength: 1, maxLength });

const numberLike = fc.tuple(fc.constantFrom(..."0011.", "-1", "+0"), spelledFrom([..."00118__.eExXoObB+-"], 4));
const word = fc.oneof(
  fc.constantFrom(...WORDS.split(/\s+/)),
  numberLike.map((parts) => parts.join("")),
);
const anyText = fc.oneof(
  word,
  fc.constantFrom("", "~", "null", "<<", ".inf", ".NaN", "---", "..."),
  spelledFrom([..."a  \n\n\t\r:#-?'\"\\*&!|>%,[{\0\x7f\x85\x9f\xa0\u2028\u2029\ufeff\uffff😀"], 6),
);
const quoted = anyText.map((text) => toJson(text).replaceAll("\ufeff", "\\ufeff"));
const scalar = fc.oneof(
  word,
  quoted,
  word.chain((text) => fc.constantFrom(`'${text}'`, `!!str ${text}`)),
  fc.constantFrom("~", "null", "<<", "*word", "*map", "!!binary aGk=", "!!float 1", '!!int "3"'),
);
// Two keys that are spelled differently can be one to kubectl, which then takes either. So a map has one such key.
const key = fc.oneof(
  word.filter((text) => !/\d{19}/.test(text)),
  quoted,
);
const value = fc.oneof(
  scalar,
  fc.tuple(key, scalar).map(([name, item]) => `{${name} : ${item} }`),
  fc.tuple(scalar, scalar).map(([first, last]) => `{one: ${first} , <<: [*map, {two: 1}], two: ${last} }`),
  fc.array(scalar, { maxLength: 3 }).map((items) => `[${items.join(" , ")} ]`),
  fc.constantFrom("", "|\n          a\n           b\n", ">-\n          on\n\n          off", "two\n          lines"),
);

const ofYaml = fc.array(value, { minLength: 60, maxLength: 60 }).map(
  (values) => `# mine
x-shared: [&word 0644, &map {one: on, two: "on"}, &login {token: "1_0e1", username: '0X1F'}]
<<: {users: [{name: "1_0e1", user: {<<: *login, password: "0b-1"}}]}
clusters:
- name: work
  cluster:
    server: https://work.example.com
    insecure-skip-tls-verify: yes
    extensions:
    - name: mine
      extension:
${values.map((each, at) => `        k${at}: ${each}`).join("\n")}
contexts: [{name: work, context: {cluster: work, user: "1_0e1"}}]
current-context: work
`,
);
const holding = (extension: unknown) => ({ extensions: [{ name: "mine", extension }] });
const ofJson = fc
  .array(fc.oneof(quoted, fc.constantFrom("1.0", "1e3", "9007199254740993")), { minLength: 60, maxLength: 60 })
  .map((items) => JSON.stringify(holding({ all: 0 }), undefined, 2).replace("0", () => `[\n${items.join(",\n")}\n]`));
const file = fc
  .tuple(fc.oneof(ofYaml, ofYaml, ofJson), fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\ufeff"))
  .map(([text, newline, mark]) => mark + text.replaceAll("\n", newline));

describe("what kubectl reads", () => {
  const identity = sampleIdentity({ ca: { cert: "ca", key: "" }, admin: { cert: "cert", key: "key" } });
  const { signal } = quietOperation();
  let [kubectl, directory, path] = [];
  const view = () => `${execFileSync(kubectl, ["config", "view", "--raw", "-o=json", `--kubeconfig=${path}`])}`;
  const merge = (more = {}) =>
    mergeInto(path, identity, kubeconfigFile.parse({ switchContext: false, ...more }), undefined, signal);

  before(function () {
    kubectl = needProgram(this, "kubectl");
    directory = mkdtempSync(join(tmpdir(), "localcluster kube-"));
    path = join(directory, "config");
  });
  after(() => directory && rmSync(directory, { recursive: true }));

  it("is the same in a user's file once our entries have come and gone", async () => {
    for (const text of fc.sample(file, { seed: SEED, numRuns: 15 })) {
      writeFileSync(path, text);
      const before = view();
      await merge();
      expect(readFileSync(path, "utf8")).to.include("name: localcluster-dev");
      await removeFrom(path, identity, signal);
      expect(view(), text).to.equal(before);
    }
  });

  it("is the same in an entry that takes its fields from ours, when ours changes and goes", async () => {
    writeFileSync(
      path,
      `contexts:
      - {name: localcluster-dev, context: &ours {cluster: localcluster-dev, user: localcluster-dev, namespace: old}}
      - {name: mine, context: *ours}`,
    );
    const contexts = () => JSON.parse(view()).contexts;
    const [, mine] = contexts();
    await merge({ namespace: "1e3" });
    expect(contexts()).to.deep.equal([
      { name: "localcluster-dev", context: { ...mine.context, namespace: "1e3" } },
      mine,
    ]);
    await removeFrom(path, identity, signal);
    expect(contexts()).to.deep.equal([mine]);
  });

  it("stays untouched where only kubectl sees the end of a line", async () => {
    writeFileSync(path, "kind: Config\n# a note\u2028current-context: work\n");
    expect(await merge().catch(String)).to.include("config:2 has a Unicode line separator");
    expect(JSON.parse(view())["current-context"]).to.equal("work");
  });

  for (const write of [toYaml, toJson]) {
    it(`is the text that ${write.name} was given, as a key and as a value`, () => {
      const all = fc.sample(anyText, { seed: SEED, numRuns: 4000 }).map((text) => ({ [text]: text }));
      writeFileSync(path, write(holding({ all })));
      const read = JSON.parse(view()).extensions[0].extension.all;
      for (const [at, each] of all.entries()) expect(read[at]).to.deep.equal(each);
    });
  }
});
