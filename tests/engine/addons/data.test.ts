import { expect } from "chai";
import { byKey } from "../../../provider/engine/addons/manifest.js";
import { claim, configMap, definition, TestAddon, thing, volumeFor } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";
import { eventually } from "../../support/waiting.js";

describe("what an addon deletes", () => {
  let server;
  before(async function () {
    server = await sharedApiServer(this);
  });

  /** The object's UID, or nothing once its deletion has begun. */
  async function uidOf(addon: TestAddon, what: string) {
    const { metadata } = JSON.parse((await addon.kubectl("get", what, "--ignore-not-found", "-o=json")) || "{}");
    return metadata?.deletionTimestamp ? undefined : metadata?.uid;
  }
  const create = (addon: TestAddon, object: object) =>
    server.kubectl(["create", "-n", addon.namespace, "-f", "-"], JSON.stringify(object));
  async function ownedBy(addon: TestAddon, what: string) {
    const { apiVersion, kind, metadata } = await addon.get(what);
    return { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] };
  }

  it("is never a claim, a volume or their Namespace that leaves it; it says so once, and takes them back", async () => {
    const addon = new TestAddon(server, "leaving");
    const home = { apiVersion: "v1", kind: "Namespace", metadata: { name: "leaving-home" } };
    const objs = [home, claim("data", {}, { namespace: "leaving-home" }), volumeFor("leaving-home", "data")];
    await addon.up({ objs: [...objs, configMap("plain")] });
    const uids = async () => {
      const { items } = JSON.parse(
        (await server.kubectl(
          ["get", "--ignore-not-found", "-o=json", "-f", "-"],
          JSON.stringify({ apiVersion: "v1", kind: "List", items: objs }),
        )) || "{}",
      );
      return (items ?? []).flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.uid));
    };
    const before = await uids();
    expect(before).to.have.length(3);

    await addon.up({ objs: [] });
    expect(await uidOf(addon, "configmap/plain")).to.equal(undefined);
    expect(addon.warnings.map((text) => text.replace(/.*To delete it: /, ""))).to.have.members([
      "kubectl delete -n leaving-home persistentvolumeclaim data",
      "kubectl delete persistentvolume leaving-home-data",
      "kubectl delete namespace leaving-home",
    ]);
    expect(await addon.refresh()).to.deep.equal({});
    // The option was not set when they left, and no preview would show them going.
    addon.allowDataLoss = true;
    await addon.up({ objs: [configMap("other")] });
    expect(addon.warnings).to.have.length(3);
    await addon.up({ objs });
    expect(await uids()).to.deep.equal(before);

    await addon.up({ objs: objs.slice(0, 1) });
    expect(await uids()).to.deep.equal(before.slice(0, 1));
  });

  it("includes a claim that left it earlier, when it is destroyed", async () => {
    const addon = new TestAddon(server, "destroyed");
    await addon.up({ objs: [claim("data")] });
    await addon.up({ objs: [] });
    expect(await uidOf(addon, "pvc/data")).to.be.a("string");
    await addon.remove();
    expect([await uidOf(addon, "pvc/data"), await uidOf(addon, "ns/destroyed")]).to.deep.equal([undefined, undefined]);
  });

  it("is never an object that the garbage collector would follow to a claim, however far", async () => {
    const [addon, group] = [new TestAddon(server, "operated"), "operated.example.com"];
    await addon.up({ objs: [definition(group), thing(group, "db")] });
    await create(addon, {
      ...configMap("set"),
      metadata: { name: "set", ...(await ownedBy(addon, `things.${group}/db`)) },
    });
    await create(addon, claim("db-0", {}, await ownedBy(addon, "configmap/set")));
    await addon.up({ objs: [] });
    expect(addon.warnings.join()).to.include("db stays: deleting it would delete PersistentVolumeClaim operated/db-0");
    for (const what of [`things.${group}/db`, `crd/things.${group}`])
      expect(await uidOf(addon, what)).to.be.a("string");
  });

  it("is never a claim that a hook declares", async () => {
    const addon = new TestAddon(server, "hook-claim");
    const annotations = {
      "helm.sh/hook": "pre-install,pre-upgrade",
      "helm.sh/hook-delete-policy": "before-hook-creation",
    };
    addon.hooks = byKey([claim("data", {}, { namespace: "hook-claim", annotations })]);
    await addon.up({ objs: [configMap("a", { v: "1" })] });
    const uid = await uidOf(addon, "pvc/data");
    await addon.up({ objs: [configMap("a", { v: "2" })] });
    expect(await uidOf(addon, "pvc/data"))
      .to.be.a("string")
      .and.equal(uid);
  });

  it("is never a CRD with an object that descends from someone else's, though one from ours does not keep it", async () => {
    const [addon, group] = [new TestAddon(server, "descent"), "descent.example.com"];
    await addon.up({ objs: [definition(group), configMap("ours")] });
    await create(addon, configMap("theirs"));
    for (const name of ["ours", "theirs"]) {
      await create(addon, thing(group, name, { metadata: { name, ...(await ownedBy(addon, `configmap/${name}`)) } }));
    }
    await addon.up({ objs: [configMap("ours")] });
    expect(addon.warnings.join()).to.include(`it holds Thing.${group} descent/theirs`);
    expect(await uidOf(addon, `things.${group}/theirs`)).to.be.a("string");

    await addon.kubectl("delete", `things.${group}/theirs`);
    await addon.up({ objs: [configMap("ours")] });
    await eventually(undefined, () => uidOf(addon, `crd/things.${group}`));
  });

  it("includes the namespace that it made and has left, as soon as that is empty", async () => {
    const addon = new TestAddon(server, "first-home");
    await addon.up({ objs: [configMap("a")] });
    addon.namespace = "second-home";
    await addon.up({ objs: [claim("data")] });
    expect(await uidOf(addon, "ns/first-home")).to.equal(undefined);
    addon.namespace = "third-home";
    await addon.up({ objs: [] });
    expect(await uidOf(addon, "ns/second-home")).to.be.a("string");
    await addon.remove();
    expect(await uidOf(addon, "ns/second-home")).to.equal(undefined);
  });
});
