import { expect } from "chai";
import { claim, configMap } from "../support/addons.js";
import { sharedApiServer } from "../support/api-server.js";
import { Stack } from "../support/stack.js";

describe("an addon's objects, through the Pulumi CLI", () => {
  let server;
  let namespace: string;
  let stacks: Stack[];
  let count = 0;

  async function newStack() {
    const stack = await Stack.create("owned");
    stacks.push(stack);
    stack.write("kubeconfig", server.kubeconfig);
    return stack;
  }
  const addon = (name: string, objs: object[], where = `"${namespace}"`) =>
    `new Addon("${name}", { kubeconfig: "kubeconfig", namespace: ${where}, objs: ${JSON.stringify(objs)} })`;
  async function uids() {
    const { items } = JSON.parse(await server.kubectl(["get", "cm,pvc", "-n", namespace, "-o=json"]));
    const ours = items.filter(({ metadata }) => !metadata.deletionTimestamp && metadata.name !== "kube-root-ca.crt");
    return Object.fromEntries(ours.map(({ metadata }) => [metadata.name, metadata.uid]));
  }

  beforeEach(async function () {
    server = await sharedApiServer(this);
    [namespace, stacks] = [`owned-${count++}`, []];
    await server.kubectl(["create", "namespace", namespace]);
  });
  afterEach(() => {
    for (const stack of stacks) stack.remove();
  });

  it("keep a claim's UID in an addon that waits for its holder, and through `up --replace`, until destroy", async () => {
    const stack = await newStack();
    stack.program(addon("a", [configMap("anchor"), claim("data")]));
    await stack.up();
    const before = await uids();

    const ofA = "a.resources.apply(([{ namespace }]) => namespace)";
    stack.program(`const a = ${addon("a", [configMap("anchor")])}; ${addon("b", [claim("data")], ofA)}`);
    await stack.up();
    await stack.up("--replace", "urn:pulumi:test::owned::pulumi-nodejs:dynamic/localcluster:Addon::b");
    expect(await uids()).to.deep.equal(before);

    await stack.destroy();
    expect(await uids()).to.deep.equal({});
  });

  it("are neither pruned nor taken by another stack of the same name, but pass to a renamed addon", async () => {
    const [mine, theirs] = [await newStack(), await newStack()];
    mine.program(addon("app", [configMap("mine")]));
    theirs.program(addon("app", [configMap("theirs")]));
    await mine.up();
    await theirs.up();
    const before = await uids();
    expect(before).to.have.all.keys("mine", "theirs");

    theirs.program(addon("other", [configMap("mine")]));
    expect(await theirs.failing("up", "--yes", "--skip-preview")).to.include("of another stack that is called");
    mine.program(addon("renamed", [configMap("mine")]));
    await mine.up();
    expect(await uids()).to.deep.equal(before);
  });

  it("are made by addons that are children of one component", async () => {
    const stack = await newStack();
    const children = ["a", "b"].map((name) => addon(name, [configMap(name)]).replace(/\)$/, ", { parent });"));
    stack.program(`const parent = new pulumi.ComponentResource("my:app:App", "app"); ${children.join("\n")}`);
    await stack.up();
    expect(await uids()).to.have.all.keys("a", "b");
  });

  it("stay when the addon is dropped with `pulumi state delete`", async () => {
    const stack = await newStack();
    stack.program(addon("app", [claim("data")]));
    await stack.up();
    await stack.pulumi(
      "state",
      "delete",
      "--yes",
      "urn:pulumi:test::owned::pulumi-nodejs:dynamic/localcluster:Addon::app",
    );
    await stack.destroy();
    expect(await uids()).to.have.all.keys("data");
  });
});
