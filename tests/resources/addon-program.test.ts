import { expect } from "chai";
import { apisDeclaredFor } from "../../provider/engine/addons/program.js";
import { programOf, recordDeclaration } from "../../provider/resources/providers/addon-program.js";
import { configMap, definition } from "../support/addons.js";
import { quietOperation } from "../support/operation.js";

describe("the CRDs that a run's addons declare", () => {
  const given = (addon: string, cluster?: string) => ({
    ...{ channel: "declared", idInProgram: addon },
    request: { owner: { name: addon }, clusterSettings: { name: cluster } },
  });
  const seenBy = (addon: string, cluster: object) =>
    apisDeclaredFor(cluster, programOf(given(addon), addon, quietOperation()));
  const apisOf = (group: string) => [`${group}/v1`, `${group}/v1/Thing`];
  const id = { address: "here", clusterUid: "made" };

  before(() => {
    const unserved = definition("unserved.test");
    unserved.spec.versions[0].served = false;
    recordDeclaration(given("a", "urn:new"), {
      objects: { a: definition("new.test"), b: unserved, c: configMap("c") },
    });
    recordDeclaration(given("b", "urn:made"), { objects: { a: definition("made.test") }, placement: id });
  });

  it("count for the same cluster, also before it is made", () => {
    expect(seenBy("c", { name: "urn:new" })).to.deep.equal(apisOf("new.test"));
    expect(seenBy("c", { id: { ...id, address: "moved" } })).to.deep.equal(apisOf("made.test"));
  });

  it("count neither for another cluster nor for their own addon", () => {
    expect(seenBy("c", { name: "urn:other" })).to.deep.equal([]);
    expect(seenBy("c", { id: { address: "here", clusterUid: "other" } })).to.deep.equal([]);
    expect(seenBy("a", { name: "urn:new" })).to.deep.equal([]);
  });
});
