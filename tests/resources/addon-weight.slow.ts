import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "chai";
import { revisionOf } from "../../provider/engine/addons/live/ownership.js";
import { ParsedCrds } from "../../provider/engine/addons/manifests/read.js";
import { splitDocuments } from "../../provider/engine/addons/manifests/split.js";
import { toYaml } from "../../provider/engine/base/yaml.js";
import { provider } from "../../provider/resources/providers/addon.js";
import { AddonResource, runProgram } from "../support/addon-resource.js";
import { configMap } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { writeSampleChart } from "../support/charts.js";
import { largeCrd } from "../support/large-crds.js";
import { quietOperation } from "../support/operation.js";
import { needProgram } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

const SUMMARY = /^\d+ fields, \d+ kB, digest [\da-f]{12}$/;
const keyFor = (group: string) => `CustomResourceDefinition.apiextensions.k8s.io things.${group}`;
const schemaIn = (crd) => crd.spec.versions[0].schema;

function withField(crd, name: string, schema: object) {
  const copy = structuredClone(crd);
  schemaIn(copy).openAPIV3Schema.properties[name] = schema;
  return copy;
}

/** The server stores this one without its default values, so its digest is not the declared one's. */
const respelled = (group: string) =>
  withField(largeCrd(group, 100), "status", { type: "object", nullable: false, description: "", required: [] });

const reversed = (value) =>
  JSON.parse(JSON.stringify(value), (_, each) =>
    each?.constructor === Object ? Object.fromEntries(Object.entries(each).reverse()) : each,
  );

describe("an addon with large CRDs", () => {
  let [server, helm] = [];
  const scratch = scratchFolder();
  before(async function () {
    server = await sharedApiServer(this);
    helm = needProgram(this, "helm");
  });

  const live = async (group: string) =>
    JSON.parse(await server.kubectl(["get", "crd", `things.${group}`, "--output=json"]));
  function edit(group: string) {
    const path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/description";
    const patch = JSON.stringify([{ op: "replace", path, value: "edited" }]);
    return server.kubectl(["patch", "crd", `things.${group}`, "--type=json", `--patch=${patch}`]);
  }
  const withHelm = () => ({ env: { ...process.env, PATH: process.env.PATH + delimiter + dirname(helm) } });
  function chartWith(files: Record<string, string>) {
    const chart = writeSampleChart(scratch.path);
    mkdirSync(join(chart, "crds"), { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(chart, name), text);
    return chart;
  }
  const drifted = async ({ addon }: AddonResource) =>
    (await provider.read(quietOperation(), addon.id, addon.outs)).inputs;

  /** Whether the next run would parse `text` again. */
  function wouldParse({ addon }: AddonResource, text: string) {
    let count = 0;
    for (const piece of splitDocuments({ name: "any", text })) {
      new ParsedCrds(addon.inputs.__digests, addon.inputs.objects).objectsOf(piece, () => {
        count++;
        return [];
      });
    }
    return count > 0;
  }

  it("stores a line for a schema, and takes no respelling of its text for a change", async () => {
    const [resource, crd] = [new AddonResource("summary"), respelled("summary.test")];
    const up = (source: object) => resource.up({ kubeconfig: server.kubeconfig, ...source });
    await up({ yaml: toYaml(crd) });
    expect(schemaIn(resource.addon.outs.objects[keyFor("summary.test")])).to.match(SUMMARY);
    expect(schemaIn(await live("summary.test")).openAPIV3Schema.properties.spec).to.deep.equal(
      schemaIn(crd).openAPIV3Schema.properties.spec,
    );
    expect(await drifted(resource)).to.equal(undefined);
    expect(wouldParse(resource, toYaml(crd))).to.equal(false);

    const commented = `# A comment.\n${toYaml(crd)}`;
    expect(wouldParse(resource, commented)).to.equal(true);
    for (const source of [{ yaml: JSON.stringify(reversed(crd)) }, { objs: [crd] }, { yaml: commented }]) {
      expect(await up(source)).to.equal("same");
    }
    expect(wouldParse(resource, commented)).to.equal(false);

    expect(await up({ yaml: toYaml(withField(crd, "added", { type: "string" })) })).to.equal("update");
    expect(schemaIn(await live("summary.test")).openAPIV3Schema.properties).to.have.property("added");
    await resource.destroy();
  });

  it("does the same for a chart's, and leaves another revision in `crds` out of drift", async () => {
    const texts = ["folder.test", "template.test"].map((group) => toYaml(respelled(group)));
    const chart = chartWith({ "crds/things.yaml": texts[0], "templates/things.yaml": texts[1] });
    const resource = new AddonResource("charted", withHelm());
    await resource.up({ kubeconfig: server.kubeconfig, chart });
    expect(JSON.stringify(resource.addon).length).to.be.below(texts.join("").length / 2);
    expect(Object.keys(resource.addon.inputs.__digests)).to.have.lengthOf(2);
    expect(await resource.up({ kubeconfig: server.kubeconfig, chart })).to.equal("same");
    await edit("folder.test");
    expect(await drifted(resource)).to.equal(undefined);
    await edit("template.test");
    expect(await drifted(resource)).to.be.an("object");
    await resource.destroy();
  });

  it("opens a state that has whole schemas, with no update, and then no rewrite and no hook", async () => {
    const [resource, crd] = [new AddonResource("former", withHelm()), largeCrd("former.test", 100)];
    const args = { kubeconfig: server.kubeconfig, chart: chartWith({ "templates/things.yaml": toYaml(crd) }) };
    const watching = { __replaceOnChanges: ["objects"] };
    await resource.up(args, watching);
    for (const props of [resource.addon.inputs, resource.addon.outs]) {
      props.objects[keyFor("former.test")] = crd;
      delete props.__digests;
    }
    const { metadata } = await live("former.test");
    expect(metadata.annotations["pulumi-localcluster/revision"]).to.equal(revisionOf(crd, resource.addon.outs.__owner));

    expect(await drifted(resource)).to.equal(undefined);
    expect(await resource.up(args, watching)).to.equal("same");
    expect(await resource.up({ ...args, skipAwait: true }, watching)).to.equal("update");
    expect(schemaIn(resource.addon.outs.objects[keyFor("former.test")])).to.match(SUMMARY);
    expect((await live("former.test")).metadata.resourceVersion).to.equal(metadata.resourceVersion);
    expect(await server.kubectl(["get", "configmap", "former-upgraded", "--ignore-not-found"])).to.equal("");
    await resource.destroy();
  });

  it("keeps a schema with a secret whole and encrypted, and stores no digest of it", async () => {
    const crd = withField(largeCrd("secret.test", 100), "token", { type: "string", default: "TOKEN" });
    const chart = chartWith({ "templates/things.yaml": toYaml(crd).replace("TOKEN", "{{ .Values.token }}") });
    const { inputs } = await provider.check(
      quietOperation(withHelm()),
      {},
      {
        ...{ kubeconfig: server.kubeconfig, chart, values: { token: "hunter2hunter2" } },
        ...{ __secrets: [["values", "token"]], __owner: { id: "secret", stack: "test", name: "secret" } },
      },
    );
    const inTheOpen = JSON.stringify(inputs, (_, each) => (each?.["4dabf18193072939515e22adb298388d"] ? "" : each));
    expect(JSON.stringify(inputs.objects[keyFor("secret.test")])).to.include("hunter2hunter2");
    expect(inTheOpen).not.to.match(/hunter2|kB, digest|__digests/);
  });

  it("has a light state, and is refreshed and repaired by processes that have not parsed it", async () => {
    const stack = await Stack.create("weight");
    const groups = ["edited.test", "deleted.test", "untouched.test"];
    const [inFile, inYaml, inObjs] = [respelled(groups[0]), largeCrd(groups[1], 3000), respelled(groups[2])];
    stack.write("crd.yaml", toYaml(inFile));
    const args = { kubeconfig: server.kubeconfigPath, files: ["crd.yaml"], yaml: toYaml(inYaml), objs: [inObjs] };
    expect(args.yaml.length).to.be.above(1e6);
    stack.program(`new Addon("a", ${JSON.stringify(args)}, { replaceOnChanges: ["objs"] });`);
    await stack.up();
    expect((await stack.state()).length).to.be.below(args.yaml.length / 10);
    const before = await Promise.all(groups.map(live));

    await edit(groups[0]);
    await server.kubectl(["delete", "crd", `things.${groups[1]}`]);
    const shown = await stack.up("--refresh", "--diff");
    expect(shown).to.match(/schema *: "\d+ fields, .*" => "\d+ fields, /);
    expect(shown.split("\n").length).to.be.below(250);
    const after = await Promise.all(groups.map(live));
    expect(after.map(({ spec }) => spec)).to.deep.equal(before.map(({ spec }) => spec));
    expect(after[2].metadata.resourceVersion).to.equal(before[2].metadata.resourceVersion);
    await stack.pulumi("preview", "--refresh", "--expect-no-changes");
    await stack.dispose();
  });
});

describe("a program with many charts", () => {
  const scratch = scratchFolder();

  it("runs Helm as often for each, however many others ask what it declares", async function () {
    const [server, helm] = [await sharedApiServer(this), needProgram(this, "helm")];
    const log = join(scratch.path, "helm.log");
    mkdirSync(join(scratch.path, "chart/templates"), { recursive: true });
    const write = (name: string, text: string) => writeFileSync(join(scratch.path, name), text, { mode: 0o755 });
    write("helm", '#!/bin/sh\necho "$1 $2" >>"$HELM_LOG"\nexec "$REAL_HELM" "$@"\n');
    write("chart/Chart.yaml", "apiVersion: v2\nname: many\nversion: 1.0.0\n");
    write("chart/templates/one.yaml", toYaml(configMap("{{ .Release.Name }}-{{ .Values.suffix }}")));
    const env = { ...process.env, PATH: scratch.path + delimiter + process.env.PATH, HELM_LOG: log, REAL_HELM: helm };
    const addons = [0, 1, 2, 3, 4].map((at) => new AddonResource(`many${at}`, { env, projectDirectory: scratch.path }));

    /** The most renderings of one addon. Each waits for the one before, so the first finds the others unchecked. */
    async function renderingsFor(suffix: string) {
      const args = { kubeconfig: server.kubeconfigPath, chart: "./chart", values: { suffix } };
      rmSync(log, { force: true });
      await runProgram("up", ...addons.map((addon) => [addon, args]));
      const lines = readFileSync(log, "utf8").split("\n");
      const counts = addons.map(({ name }) => lines.filter((line) => line === `template ${name}`).length);
      expect(Math.min(...counts)).to.be.above(0);
      return Math.max(...counts);
    }
    const alone = await renderingsFor("old");
    // Each now prunes an object, and asks first whether another declares it.
    expect(await renderingsFor("new")).to.be.within(alone + 1, 3 * alone);
    for (const addon of addons) await addon.destroy();
  });
});
