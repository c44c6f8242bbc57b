import { expect } from "chai";
import { Stack } from "../support/stack.js";
import { LiveCluster, NOTHING, onEngine } from "./live-cluster.js";

describe("the examples", () => {
  const stacks: Stack[] = [];
  async function example(folder: string, env = {}) {
    stacks.unshift(await Stack.fromExample(folder, env));
    await stacks[0].up();
    return stacks[0];
  }
  afterEach(async () => {
    for (const stack of stacks.splice(0)) await stack.dispose();
  });

  it("single-node makes a cluster that runs a pod as soon as `up` returns", async () => {
    const cluster = await LiveCluster.of(await example("single-node"));
    expect(await cluster.nodeNames()).to.deep.equal(["single-node-test-dev-control-plane-1"]);
    expect(await cluster.inPod("nslookup -type=a kubernetes.default.svc.cluster.local")).to.match(
      /Address: 10\.\d+\.0\.1$/,
    );
  });

  it("two-stacks makes an object with the first stack's kubeconfig, and is destroyed in either order", async () => {
    const first = await example("two-stacks/cluster");
    const second = await example("two-stacks/app", { PULUMI_BACKEND_URL: first.env.PULUMI_BACKEND_URL });
    const cluster = await LiveCluster.of(first);
    expect((await cluster.get("/api/v1/namespaces/app/configmaps/settings")).data).to.deep.equal({ colour: "green" });
    expect(await second.pulumi("stack", "export")).not.to.include("client-key-data");

    await first.destroy();
    expect(await onEngine("cluster-test-shared")).to.deep.equal(NOTHING);
    expect(await second.destroy()).to.include("is not there");
  });
});
