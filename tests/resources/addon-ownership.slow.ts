import { expect } from "chai";
import { provider as stackIdentities } from "../../provider/resources/providers/stack-identity.js";
import { AddonResource, runProgram } from "../support/addon-resource.js";
import { claim, configMap } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { quietOperation } from "../support/operation.js";
import { Stack } from "../support/stack.js";

describe("an addon's objects", () => {
  let server;
  let namespace: string;
  let stack: Stack;
  let count = 0;

  const holding = (names: string[]) => ({
    kubeconfig: server.kubeconfig,
    namespace,
    objs: names.map((one) => configMap(one)),
  });
  const failureOf = (run: Promise<unknown>) => run.then(() => "succeeded", String);
  async function uids() {
    const { items } = JSON.parse(await server.kubectl(["get", "cm,pvc", "-n", namespace, "-o=json"]));
    const ours = items.filter(({ metadata }) => !metadata.deletionTimestamp && metadata.name !== "kube-root-ca.crt");
    return Object.fromEntries(ours.map(({ metadata }) => [metadata.name, metadata.uid]));
  }

  beforeEach(async function () {
    server = await sharedApiServer(this);
    namespace = `owned-${count++}`;
    await server.kubectl(["create", "namespace", namespace]);
  });
  after(() => stack?.remove());

  it("move between addons with their UIDs, whichever runs first, and cannot be in two", async () => {
    const [first, second] = [new AddonResource("first"), new AddonResource("second")];
    const up = (ofFirst: string[], ofSecond: string[]) =>
      runProgram("up", [first, holding(ofFirst)], [second, holding(ofSecond)]);
    await up(["a"], ["b"]);
    const before = await uids();
    await up(["b"], ["a"]);
    expect(await uids()).to.deep.equal(before);
    expect(await failureOf(up(["b"], ["a", "b"]))).to.include('/b belongs to the addon "first"');
  });

  it("are neither pruned nor taken by another stack of the same name, but pass to a renamed addon", async () => {
    const newStackId = async () => (await stackIdentities.check(quietOperation(), {}, {})).inputs.__stackId;
    const [myStack, theirStack] = [await newStackId(), await newStackId()];
    const addonOf = (stackId: string, name: string) => Object.assign(new AddonResource(name), { stackId });
    const mine = addonOf(myStack, "app");
    await mine.up(holding(["mine"]));
    await addonOf(theirStack, "app").up(holding(["theirs"]));
    const before = await uids();
    expect(before).to.have.all.keys("mine", "theirs");

    const taking = addonOf(theirStack, "other").up(holding(["mine"]));
    expect(await failureOf(taking)).to.include("of another stack that is called");
    await addonOf(myStack, "renamed").up(holding(["mine"]));
    await mine.destroy();
    expect(await uids()).to.deep.equal(before);
  });

  it("keep a claim's UID through the Pulumi CLI's waits and `--replace`, and outlive `state delete` alone", async () => {
    stack = await Stack.create("owned");
    stack.write("kubeconfig", server.kubeconfig);
    const urnOf = (name: string) => `urn:pulumi:test::owned::pulumi-nodejs:dynamic/localcluster:Addon::${name}`;
    const program = (ofA: object[], ofB?: object[], namespaceOfB = "where.namespace") =>
      stack.program(`
        const where = { kubeconfig: "kubeconfig", namespace: "${namespace}" };
        const a = new Addon("a", { ...where, objs: ${JSON.stringify([configMap("anchor"), ...ofA])} });
        ${ofB ? `new Addon("b", { ...where, namespace: ${namespaceOfB}, objs: ${JSON.stringify(ofB)} });` : ""}
        new Addon("dropped", { ...where, skipAwait: ${ofB && true}, objs: [${JSON.stringify(claim("dropped"))}] });
        // The children of a component must not wait for each other.
        const parent = new pulumi.ComponentResource("my:app:App", "app");
        for (const name of ["child-a", "child-b"]) {
          new Addon(name, { ...where, objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name } }] }, { parent });
        }`);
    const data = [claim("data")];
    program(data);
    await stack.up();
    const before = await uids();
    expect(before).to.have.all.keys("anchor", "data", "dropped", "child-a", "child-b");

    program(data, data);
    expect(await stack.failing("preview")).to.include('/data belongs to the addon "a"');
    program([], data, "a.resources.apply(([{ namespace }]) => namespace)");
    // A row's progress line is cleared when its work is done.
    expect(await stack.up())
      .to.match(/applying 1 object\b/)
      .and.match(/:Addon dropped updated \(.*\) \[diff: \+skipAwait\]; *$/m);
    await stack.up("--replace", urnOf("b"));
    expect(await uids()).to.deep.equal(before);

    await stack.pulumi("state", "delete", "--yes", urnOf("dropped"));
    await stack.destroy();
    expect(await uids()).to.have.all.keys("dropped");
  });
});
