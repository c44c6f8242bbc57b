import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "chai";
import { AddonResource, runProgram } from "../support/addon-resource.js";
import { definition, thing } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { writeSampleChart } from "../support/charts.js";
import { needProgram } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";

describe("an Addon's chart", () => {
  let [server, env] = [];
  const scratch = scratchFolder();
  before(async function () {
    server = await sharedApiServer(this);
    env = { ...process.env, PATH: process.env.PATH + delimiter + dirname(needProgram(this, "helm")) };
  });

  it("is installed, upgraded by a value and removed, with its hooks in order and its password kept", async () => {
    const addon = new AddonResource("db", { env });
    const where = { kubeconfig: server.kubeconfig, namespace: "chart", createNamespace: true };
    const chart = writeSampleChart(scratch.path);
    const args = (colour: string) => ({ ...where, chart, values: { colour, token: "hunter" } });
    const secrets = { __secrets: [["values", "token"]] };
    const get = async (what: string) => JSON.parse(await server.kubectl(["get", what, "-n", "chart", "-o", "json"]));
    const inOrderOfWriting = async () =>
      (await get("configmaps")).items
        .sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion)
        .flatMap(({ metadata: { name } }) => (name.startsWith("db-") ? [name.slice(3)] : []));

    await addon.up(args("red"), secrets);
    expect(await inOrderOfWriting()).to.deep.equal(["first", "second", "settings", "installed"]);
    const password = atob((await get("secret/db-login")).data.password);
    expect((await addon.plan(args("red"), secrets)).step).to.equal("same");

    await addon.up(args("blue"), secrets);
    expect(await inOrderOfWriting()).to.deep.equal(["first", "second", "installed", "settings", "upgraded"]);
    expect(atob((await get("secret/db-login")).data.url)).to.equal(`db://admin:${password}@blue.example.com`);
    expect((await get("configmap/db-settings")).data.kubernetes).to.include(
      JSON.parse(await server.kubectl(["get", "--raw=/version"])).gitVersion.split(/[-+]/)[0],
    );

    await addon.destroy();
    expect(addon.statuses.join()).to.include("running the pre-delete hook");
    expect(await server.kubectl(["get", "namespace/chart", "--ignore-not-found"])).to.equal("");
  });

  it("sees a CRD that an earlier addon installs in the same up, in the preview too", async () => {
    const [group, { kubeconfig }] = ["earlier.example.com", server];
    const object = JSON.stringify(thing(group, "of-the-chart"));
    mkdirSync(join(scratch.path, "templates"));
    writeFileSync(join(scratch.path, "Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}");
    writeFileSync(
      join(scratch.path, "templates/a.yaml"),
      `{{ if .Capabilities.APIVersions.Has "${group}/v1" }}${object}{{ end }}`,
    );
    const program = [
      [new AddonResource("earlier-crds"), { kubeconfig, objs: [definition(group)] }],
      [new AddonResource("shop", { env }), { kubeconfig, chart: scratch.path }],
    ];
    const [, { inputs }] = await runProgram("plan", ...program);
    expect(Object.keys(inputs.objects).join()).to.include("of-the-chart");
    await runProgram("up", ...program);
    expect(await server.kubectl(["get", `things.${group}`, "-o=name"])).to.include("of-the-chart");
  });
});
