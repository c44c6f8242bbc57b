import { delimiter, dirname } from "node:path";
import { expect } from "chai";
import { definition, thing } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { writeSampleChart } from "../support/charts.js";
import { needProgram } from "../support/programs.js";
import { Stack } from "../support/stack.js";

describe("a chart, through the Pulumi CLI", () => {
  let stack: Stack;
  afterEach(() => stack?.remove());

  it("is installed, upgraded by a value and removed, with its hooks in order and its password kept", async function () {
    const server = await sharedApiServer(this);
    const helm = needProgram(this, "helm");
    stack = await Stack.create("chart");
    stack.env.PATH += delimiter + dirname(helm);
    stack.write("kubeconfig", server.kubeconfig);
    writeSampleChart(stack.directory);
    const program = (colour: string) =>
      stack.program(`new Addon("db", {
        kubeconfig: "kubeconfig", chart: "sample", namespace: "chart", createNamespace: true,
        values: { colour: "${colour}", token: pulumi.secret("hunter") },
      });`);
    const get = async (what: string) => JSON.parse(await server.kubectl(["get", what, "-n", "chart", "-o", "json"]));
    const inOrderOfWriting = async () =>
      (await get("configmaps")).items
        .sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion)
        .flatMap(({ metadata: { name } }) => (name.startsWith("db-") ? [name.slice(3)] : []));

    program("red");
    await stack.up();
    expect(await inOrderOfWriting()).to.deep.equal(["first", "second", "settings", "installed"]);
    const password = atob((await get("secret/db-login")).data.password);
    await stack.pulumi("preview", "--expect-no-changes");

    program("blue");
    expect(await stack.up("--diff")).to.match(/colour *: "red" => "blue"/);
    expect(await inOrderOfWriting()).to.deep.equal(["first", "second", "installed", "settings", "upgraded"]);
    expect(atob((await get("secret/db-login")).data.url)).to.equal(`db://admin:${password}@blue.example.com`);
    const { kubernetes, digest } = (await get("configmap/db-settings")).data;
    expect(kubernetes).to.include(
      JSON.parse(await server.kubectl(["get", "--raw=/version"])).gitVersion.split(/[-+]/)[0],
    );
    const state = await stack.pulumi("stack", "export");
    for (const secret of [password, btoa(password), "hunter", digest]) expect(state).not.to.include(secret);

    expect(await stack.destroy()).to.include("running the pre-delete hook");
    expect(await server.kubectl(["get", "namespace/chart", "--ignore-not-found"])).to.equal("");
  });

  it("sees a CRD that an earlier addon installs in the same up, in the preview too", async function () {
    const server = await sharedApiServer(this);
    stack = await Stack.create("chart");
    stack.env.PATH += delimiter + dirname(needProgram(this, "helm"));
    stack.write("kubeconfig", server.kubeconfig);
    const group = "earlier.example.com";
    const object = JSON.stringify(thing(group, "of-the-chart"));
    stack.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    stack.write("shop/templates/a.yaml", `{{ if .Capabilities.APIVersions.Has "${group}/v1" }}${object}{{ end }}`);
    stack.program(`
      const crds = new Addon("crds", { kubeconfig: "kubeconfig", objs: [${JSON.stringify(definition(group))}] });
      new Addon("shop", { kubeconfig: "kubeconfig", chart: "shop" }, { dependsOn: crds });`);
    expect(await stack.pulumi("preview", "--diff")).to.include("of-the-chart");
    await stack.up();
    expect(await server.kubectl(["get", `things.${group}`, "-o=name"])).to.include("of-the-chart");
  });
});
