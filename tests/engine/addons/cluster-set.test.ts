import { expect } from "chai";
import { clusterAddonDrift, convergeClusterAddons } from "../../../provider/engine/addons/cluster-set.js";
import { withSession } from "../../../provider/engine/addons/live/session.js";
import { byKey } from "../../../provider/engine/addons/manifest.js";
import { readContext } from "../../../provider/engine/kubernetes/kubeconfig.js";
import { addonSet } from "../../../provider/engine/spec/addon-set.js";
import { configMap } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";
import { quietOperation } from "../../support/operation.js";

describe("a cluster's own addons", () => {
  it("mean the same as a list and as a map", () => {
    const map = { gpu: "true", dashboard: false, storage: true, ingress: {} };
    expect(addonSet.parse(map)).to.deep.equal(addonSet.parse(["ingress", "gpu", "ingress"]));
  });

  it("hold storage and load-balancer, unless those are turned off", () => {
    expect(addonSet.parse(undefined)).to.have.all.keys("storage", "load-balancer");
    expect(addonSet.parse({ storage: "false", "load-balancer": undefined })).to.have.all.keys("load-balancer");
  });

  it("are removed before others are added, and the rest are not touched", async function () {
    const { kubeconfig, kubectl } = await sharedApiServer(this);
    const waiting = { timeoutSeconds: 60, skipAwait: true };
    const run = (verb, objects: Record<string, string>) => {
      const addons = Object.entries(objects).map(([addon, name]) => [addon, byKey([configMap(name, {}, "default")])]);
      const context = readContext(kubeconfig, undefined, ".");
      return withSession(context, waiting, quietOperation(), (session) => verb(session, Object.fromEntries(addons)));
    };
    const read = (name: string, field: string) =>
      kubectl(["get", "configmap", name, `-o=jsonpath={.metadata.${field}}`]);
    const versions = () => Promise.all([read("set-stays", "resourceVersion"), read("set-shared", "uid")]);

    await run(convergeClusterAddons, { stays: "set-stays", old: "set-shared" });
    const before = await versions();
    const next = { stays: "set-stays", new: "set-shared" };
    await run(convergeClusterAddons, next);
    expect((await versions()).map((version, at) => version === before[at])).to.deep.equal([true, false]);

    await kubectl(["delete", "configmap", "set-stays"]);
    expect(await run(clusterAddonDrift, next)).to.deep.equal(["addons.stays: ConfigMap default/set-stays was deleted"]);
  });

  it("keep a person's edit through other changes, and lose it when they are repaired", async function () {
    const { kubeconfig, kubectl } = await sharedApiServer(this);
    const addons = (b: string) => ({ edited: byKey([configMap("set-edited", { a: "1", b }, "default")]) });
    async function dataAfter(desired, previous?) {
      const [context, waiting] = [readContext(kubeconfig, undefined, "."), { timeoutSeconds: 60, skipAwait: true }];
      await withSession(context, waiting, quietOperation(), (session) =>
        convergeClusterAddons(session, desired, previous),
      );
      return JSON.parse(await kubectl(["get", "configmap", "set-edited", "-o=jsonpath={.data}"]));
    }
    await dataAfter(addons("1"));
    await kubectl(["patch", "configmap", "set-edited", "-p", '{"data":{"a":"mine"}}']);
    expect(await dataAfter(addons("2"), addons("1"))).to.deep.equal({ a: "mine", b: "2" });
    expect(await dataAfter(addons("2"))).to.deep.equal({ a: "1", b: "2" });
  });
});
