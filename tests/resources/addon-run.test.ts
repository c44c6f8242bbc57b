import { expect } from "chai";
import { apisDeclaredByOthers, noteChecked } from "../../provider/resources/providers/addon-run.js";
import { configMap, definition } from "../support/addons.js";

describe("the CRDs that a run's addons declare", () => {
  const news = (id: string, urn?: string) => ({ __channel: "declared", __owner: { id }, __fromCluster: { urn } });
  const apisOf = (group: string) => [`${group}/v1`, `${group}/v1/Thing`];
  const mark = { address: "here", clusterUid: "made" };

  before(() => {
    const unserved = definition("unserved.test");
    unserved.spec.versions[0].served = false;
    noteChecked(news("a", "urn:new"), { objects: { a: definition("new.test"), b: unserved, c: configMap("c") } });
    noteChecked(news("b", "urn:made"), { objects: { a: definition("made.test") }, __placement: mark });
  });

  it("count for the same cluster, also before it is made", () => {
    expect(apisDeclaredByOthers(news("c", "urn:new"), undefined)).to.deep.equal(apisOf("new.test"));
    expect(apisDeclaredByOthers(news("c"), { ...mark, address: "moved" })).to.deep.equal(apisOf("made.test"));
  });

  it("count neither for another cluster nor for their own addon", () => {
    expect(apisDeclaredByOthers(news("c", "urn:other"), undefined)).to.deep.equal([]);
    expect(apisDeclaredByOthers(news("c"), { address: "here", clusterUid: "other" })).to.deep.equal([]);
    expect(apisDeclaredByOthers(news("a", "urn:new"), undefined)).to.deep.equal([]);
  });
});
