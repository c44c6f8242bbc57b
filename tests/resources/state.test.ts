import { expect } from "chai";
import { asSecret } from "../../provider/resources/envelope.js";
import { provider as identities } from "../../provider/resources/providers/cluster-identity.js";
import { provider as nodes } from "../../provider/resources/providers/cluster-node.js";
import { provider as versions } from "../../provider/resources/providers/cluster-version.js";
import { provider as clusters } from "../../provider/resources/providers/local-cluster.js";
import { readOutputs, writeOutputs } from "../../provider/resources/state/local-cluster.js";
import { outputsSchema } from "../../provider/resources/state/schema.js";
import { sampleIdentity } from "../support/identity.js";
import { quietOperation } from "../support/operation.js";

describe("a resource's state", () => {
  it("passes through the migrations after its own version, and release 0.1's through all", () => {
    const adding = (step: string) => (outputs) => ({ steps: outputs.steps + step });
    const { read, write } = outputsSchema("Addon", [adding("a"), adding("b")]);
    const stored = [{ steps: "" }, { steps: "", __stateVersion: 2 }, write({ steps: "" })];
    expect(stored.map(read)).to.deep.equal([{ steps: "ab" }, { steps: "b" }, { steps: "" }]);
  });

  it("is left alone when a newer release wrote it", async () => {
    const [operation, stored] = [quietOperation(), { __stateVersion: 99 }];
    const attempts = [
      ...[versions, identities, clusters, nodes].map((provider) => provider.diff(operation, "id", stored, {})),
      ...[identities, clusters, nodes].map((provider) => provider.delete(operation, "id", stored)),
      ...[clusters, nodes].map((provider) => provider.update(operation, "id", stored, {})),
    ];
    for (const { reason } of await Promise.allSettled(attempts))
      expect(reason.message).to.match(/^A newer release .* \(version 99\).* Upgrade the package\.$/);
    expect(await clusters.read(operation, "id", stored)).to.deep.equal({ id: "id", props: stored });
  });

  it("of a cluster keeps its keys, with the arguments as one secret", () => {
    const stored = {
      ...{ __identity: sampleIdentity(), __exactVersion: "1.34.3", __args: { workers: 1 }, __findings: "f" },
      ...{ __neverRan: true, __hostKeys: { a: "key" }, __nodeNames: { a: "b" }, __nodeFiles: "n", __unfinished: true },
      ...{ problems: ["p"], kubernetesVersion: "1.34.3", imageContents: { i: "c" }, kubeconfigPath: "/k", nodes: [] },
    };
    const written = { ...stored, __args: asSecret(stored.__args), __stateVersion: 1 };
    expect(writeOutputs(readOutputs(stored))).to.deep.equal(written);
  });
});
