import { inspect } from "node:util";
import { expect } from "chai";
import { addons, PartialApplyError, UNKNOWN } from "../../../provider/engine/index.js";
import { configMap } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";
import { quietOperation } from "../../support/operation.js";

describe("an addon with no Pulumi", () => {
  let server;
  const operation = quietOperation();
  before(async function () {
    server = await sharedApiServer(this);
  });

  const request = (name: string, args: object) => ({
    owner: { id: name, name, stack: "library" },
    args: { kubeconfig: server.kubeconfig, skipAwait: true, ...args },
  });
  const holding = (name: string, ...objs: object[]) => request(name, { objs, namespace: name, createNamespace: true });
  const values = (namespace: string) =>
    server.kubectl(["get", "configmaps", "-n", namespace, "-o=jsonpath={.items[*].data.v}"]);

  it("is applied, changed, repaired and destroyed, from a state that is plain JSON", async () => {
    const first = holding("library", configMap("a", { v: "1" }), configMap("b", { v: "2" }));
    let state = await addons.up(first, undefined, operation);
    expect(await values("library")).to.equal("1 2");
    const second = holding("library", configMap("a", { v: "3" }));
    state = await addons.up(second, JSON.parse(JSON.stringify(state)), operation);
    expect(await values("library")).to.equal("3");

    expect(await addons.refresh(state, operation)).to.equal(state);
    await server.kubectl(["patch", "configmap/a", "-n", "library", "-p", '{"data":{"v":"mine"}}']);
    state = await addons.up(second, await addons.refresh(state, operation), operation);
    expect(await values("library")).to.equal("3");

    await addons.destroy(state, operation);
    expect(await values("library")).to.equal("");
  });

  it("fails with no secret in its error, which has the state that a destroy needs", async () => {
    const wrong = { ...configMap("b"), metadata: { name: "b", labels: { a: "hunter two!" } } };
    const secrets = [["objs", "1", "metadata", "labels", "a"]];
    const given = { ...holding("library-failed", configMap("a", { v: "1" }), wrong), secrets };
    const error = await addons.up(given, undefined, operation).catch((thrown) => thrown);
    expect(error).to.be.instanceOf(PartialApplyError);
    expect(inspect(error, { depth: null }))
      .to.include("was refused")
      .and.not.include("hunter");
    await addons.destroy(error.state, operation);
    expect(await values("library-failed")).to.equal("");
  });

  it("is not applied while its objects are unknown, which would prune them all", async () => {
    const state = await addons.up(holding("library-unknown", configMap("a", { v: "1" })), undefined, operation);
    const failure = await addons.up(holding("library-unknown", UNKNOWN), state, operation).catch(String);
    expect(failure).to.include("still unknown");
    expect(await values("library-unknown")).to.equal("1");
  });

  it("may be one of the catalog, with its values", async () => {
    const dashboard = request("library-catalog", { catalog: "dashboard", values: { image: "mine:1" } });
    const state = await addons.up(dashboard, undefined, operation);
    expect(await server.kubectl(["-n", "headlamp", "get", "deployments", "-o=jsonpath={..image}"])).to.equal("mine:1");
    await addons.destroy(state, operation);
  });
});
