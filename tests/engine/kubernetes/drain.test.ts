import { expect } from "chai";
import { drain } from "../../../provider/engine/kubernetes/drain.js";
import { sharedApiServer } from "../../support/api-server.js";
import { waitOptions } from "../../support/waiting.js";

describe("a drain", () => {
  it("leaves a pod that its budget protects, and says so when its time is up", async function () {
    const { client, kubectl } = await sharedApiServer(this);
    await kubectl(["create", "-f", "-"], "{apiVersion: v1, kind: Node, metadata: {name: drained}}");
    await kubectl(["create", "poddisruptionbudget", "guard", "--selector=run=guarded", "--min-available=1"]);
    await kubectl(["run", "guarded", "--image=busybox", '--overrides={"spec": {"nodeName": "drained"}}']);
    const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
    await client.merge("/api/v1/namespaces/default/pods/guarded/status", { status }, waitOptions().signal);

    const failure = await drain(client, "drained", waitOptions(3)).catch(String);
    expect(failure).to.include("pod default/guarded").and.include("relax its PodDisruptionBudget");
    expect(await kubectl(["get", "pod", "guarded", "--output=jsonpath={.metadata.deletionTimestamp}"])).to.equal("");
    await kubectl(["delete", "node/drained", "pod/guarded", "poddisruptionbudget/guard", "--force"]);
  });
});
