// An addon as an earlier release left it: its stack's state, and the objects in its cluster.
import { readFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import { configMap } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { writeSampleChart } from "../support/charts.js";
import { needProgram } from "../support/programs.js";
import { Stack } from "../support/stack.js";

const fixture = (name: string) => fileURLToPath(new URL(`fixtures/addons/0.1-chart/${name}`, import.meta.url));

describe("an addon of release 0.1", () => {
  let server;
  let stack: Stack;
  const program = readFileSync(fixture("program.txt"), "utf8");

  async function objects() {
    const { items } = JSON.parse(await server.kubectl(["get", "cm,secret,pvc", "-n", "stored", "-o=json"]));
    const ours = items.filter(({ metadata }) => !metadata.deletionTimestamp && metadata.name !== "kube-root-ca.crt");
    return Object.fromEntries(ours.map((object) => [object.metadata.name, object]));
  }

  beforeEach(async function () {
    server = await sharedApiServer(this);
    stack = await Stack.create("stored");
    stack.env.PATH += delimiter + dirname(needProgram(this, "helm"));
    // The addon was made in the context's namespace, which was another then.
    stack.write("kubeconfig", server.kubeconfig);
    writeSampleChart(stack.directory);
    stack.program(program);
    await stack.pulumi("stack", "import", "--file", fixture("state.json"));

    // Someone else's stack of the same name has written to the same inventory.
    const list = JSON.parse(readFileSync(fixture("objects.json"), "utf8"));
    const { binaryData, metadata } = list.items.at(-1);
    const inventory = JSON.parse(gunzipSync(Buffer.from(binaryData["inventory.json.gz"], "base64")).toString());
    inventory.objects.push({ apiVersion: "v1", kind: "ConfigMap", namespace: "stored", name: "theirs" });
    binaryData["inventory.json.gz"] = gzipSync(JSON.stringify(inventory)).toString("base64");
    const { annotations } = list.items.find((object) => object.metadata.name === "extra").metadata;
    list.items.push({ ...configMap("theirs"), metadata: { name: "theirs", namespace: "stored", annotations } });
    await server.kubectl(
      ["apply", "-f", "-"],
      JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: "stored" } }),
    );
    await server.kubectl(["delete", "cm", "-n", "kube-system", metadata.name, "--ignore-not-found"]);
    await server.kubectl(["delete", "cm,secret,pvc", "-n", "stored", "--all"]);
    await server.kubectl(["create", "-f", "-"], JSON.stringify(list));
  });
  afterEach(() => stack?.remove());

  it("is left as it is, keeps its objects and its password through an edit, and prunes its own alone", async () => {
    const before = await objects();
    expect(await stack.changes()).to.deep.equal({ "StackIdentity addons": "create", "AddonIdentity db": "create" });
    await stack.up();
    expect(await objects()).to.deep.equal(before);

    stack.program(program.replace('"red"', '"blue"').replace(/.*"extra".*/, ""));
    await stack.up();
    const after = await objects();
    expect(after).not.to.have.property("extra");
    for (const name of ["db-login", "db-settings", "data", "theirs"]) {
      expect(after[name].metadata.uid).to.equal(before[name].metadata.uid);
    }
    expect(after["db-settings"].data.colour).to.equal("blue");
    expect(after["db-login"].data.password).to.equal(before["db-login"].data.password);

    await stack.destroy();
    expect(await objects()).to.have.all.keys("theirs");
  });

  it("is not parted from its password by `up --replace`, and is destroyed with no update before", async () => {
    const before = await objects();
    const urn = "urn:pulumi:test::stored::pulumi-nodejs:dynamic/localcluster:Addon::db";
    expect(await stack.failing("up", "--yes", "--skip-preview", "--replace", urn)).to.include(
      "would get new passwords",
    );
    expect(await objects()).to.deep.equal(before);
    await stack.destroy();
    expect(await objects()).to.have.all.keys("theirs");
  });
});
