import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { rendered } from "../../../support/addons.js";
import { writeSampleChart } from "../../../support/charts.js";
import { quietOperation } from "../../../support/operation.js";
import { needProgram } from "../../../support/programs.js";

describe("a chart's values", () => {
  let [directory, operation] = [];
  before(function () {
    const helm = needProgram(this, "helm");
    directory = mkdtempSync(join(tmpdir(), "localcluster values-"));
    const env = { PATH: dirname(helm), HOME: directory, LOCALCLUSTER_CACHE: join(directory, "cache") };
    operation = quietOperation({ projectDirectory: directory, env });
    writeSampleChart(directory);
    writeFileSync(join(directory, "good.yaml"), "colour: green\n");
  });
  after(() => directory && rmSync(directory, { recursive: true }));

  for (const [text, said] of Object.entries({
    "a: 1\r\nb: c: d\r\n": "my values.yaml:2: not valid YAML",
    "a: 1\n---\nb: 2\nc: *nothing\n": "my values.yaml:4: not valid YAML",
    "- a\n": "my values.yaml: must map names to values",
  })) {
    it(`are named by their file when that holds ${JSON.stringify(text)}`, async () => {
      writeFileSync(join(directory, "my values.yaml"), text);
      const args = { chart: "sample", valueYamlFiles: ["good.yaml", "my values.yaml"] };
      expect(await rendered(args, {}, operation).catch(String)).to.include(`Error: valueYamlFiles[1]: ${said}`);
    });
  }

  it("reach Helm whole, which reads them as YAML", async () => {
    const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ b64enc .Values.text }} }}";
    writeFileSync(join(directory, "sample/templates/text.yaml"), template);
    const text = "a\x85b\x7f";
    const { objects } = await rendered({ chart: "sample", values: { text } }, {}, operation);
    expect(objects["ConfigMap default/a"].data.a).to.equal(Buffer.from(text).toString("base64"));
  });
});
