import { expect } from "chai";
import { ContainerHost } from "../../provider/engine/hosts/docker/container-host.js";
import { findEngine } from "../../provider/engine/hosts/docker/engine.js";
import { hostContract } from "../engine/hosts/contract.js";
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

  describe("single-node", () => {
    const NODE = "single-node-test-dev-control-plane-1";
    let [stack, cluster, host] = [];
    before(async () => {
      stack = await Stack.fromExample("single-node");
      await stack.up();
      cluster = await LiveCluster.of(stack);
      host = new ContainerHost(await findEngine(process.env), NODE);
    });
    after(() => stack.dispose());

    it("runs a pod, with DNS, as soon as `up` returns", async () => {
      expect(await cluster.inPod("nslookup -type=a kubernetes.default.svc.cluster.local")).to.match(
        /Address: 10\.\d+\.0\.1$/,
      );
      expect(await cluster.nodeNames()).to.deep.equal([NODE]);
    });

    hostContract(() => host);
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
