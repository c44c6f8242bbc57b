import { expect } from "chai";
import { outlineClusterAddons, outlineOf, renderClusterAddons } from "../../../provider/engine/addons/cluster-set.js";

describe("the outline of a cluster's addon", () => {
  const workload = (spec: object) => ({ web: { kind: "Deployment", metadata: { name: "web" }, spec } });

  it("has its images, and each field and item that its values add, change or take away", () => {
    const main = { name: "main", image: "a:1", args: ["--one", "--two"] };
    const usual = workload({ replicas: 1, paused: false, hostNetwork: true, containers: [main] });
    const containers = [{ name: "first" }, { ...main, args: ["--new", "--one"] }];
    expect(outlineOf(workload({ replicas: 2, paused: false, containers }), usual).web).to.deep.equal({
      "spec.replicas": 2,
      "spec.hostNetwork": "(left out)",
      "spec.containers[first].name": "first",
      "spec.containers[main].image": "a:1",
      "spec.containers[main].args": ["--new", "(left out) --two"],
    });
  });

  it("is a small part of the objects' size", async () => {
    const objects = await renderClusterAddons({ ingress: { accessLog: true } }, "1.34.3");
    const outline = JSON.stringify(await outlineClusterAddons(objects, "1.34.3"));
    expect(outline).to.include("--accessLog=true");
    expect(outline.length).to.be.below(JSON.stringify(objects).length / 10);
  });
});
