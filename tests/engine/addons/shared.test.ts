import { expect } from "chai";
import { converge } from "../../../provider/engine/addons/converge.js";
import { isOlder } from "../../../provider/engine/addons/live/shared.js";
import { byKey, keyOf } from "../../../provider/engine/addons/manifest.js";
import { sharedKeysOf } from "../../../provider/engine/addons/migration/state.js";
import { refresh } from "../../../provider/engine/addons/refresh.js";
import { remove } from "../../../provider/engine/addons/remove.js";
import { configMap, definition, TestAddon, thing } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";

const OWNER = "pulumi-localcluster/owner";

/** The last of the versions is the stored one. */
function crdOf(group: string, versions: string[], fields = ["size"], description = "") {
  const crd = definition(group);
  const properties = Object.fromEntries(fields.map((name) => [name, { type: "string" }]));
  const schema = { openAPIV3Schema: { type: "object", description, properties } };
  crd.spec.versions = versions.map((name) => ({ name, served: true, storage: name === versions.at(-1), schema }));
  return crd;
}

/** An addon whose CRDs are from a `crds/` folder. */
class ChartAddon extends TestAddon {
  shared: string[] = [];

  inSession(verb, consent?, more = {}) {
    return super.inSession((session, addon) => verb(session, { ...addon, shared: this.shared, ...more }), consent);
  }

  bring(crds: object[], others: object[] = [], more = {}) {
    const placed = others.map((one) => ({ ...one, metadata: { ...one.metadata, namespace: this.namespace } }));
    this.objects = byKey([...crds, ...placed]);
    this.shared = crds.map(keyOf);
    return this.inSession(converge, undefined, more);
  }
}

describe("what a chart's crds folder brings", () => {
  let server;
  before(async function () {
    server = await sharedApiServer(this);
  });

  const live = async (group: string) =>
    JSON.parse((await server.kubectl(["get", "crd", `things.${group}`, "--ignore-not-found", "-o=json"])) || "null");
  const schemaOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema;
  const fieldsOf = async (group: string) => Object.keys(schemaOf(await live(group)).properties);

  it("is shared by addons that start at once, and outlives them all without a warning", async () => {
    const group = "at-once.test";
    const addons = ["a", "b", "c"].map((name) => new ChartAddon(server, `at-once-${name}`));
    const revisions = [["size"], ["colour", "shape", "size"], ["colour", "size"]].map((f) => crdOf(group, ["v1"], f));
    await Promise.all(addons.map((addon, at) => addon.bring([revisions[at]], [thing(group, "one")])));
    expect(await fieldsOf(group)).to.deep.equal(["colour", "shape", "size"]);

    await addons[1].bring([], [configMap("rest")]);
    for (const addon of addons) await addon.remove();
    expect((await live(group)).metadata).not.to.have.property("deletionTimestamp");
    expect(await server.kubectl(["get", `things.${group}`, "-A", "-o=name"])).to.equal("");
    expect(addons.flatMap(({ warnings }) => warnings)).to.deep.equal([]);
  });

  it("is written when it is new to the addon, edited or missing, and two revisions do not take turns", async () => {
    const group = "turns.test";
    const [a, b] = [new ChartAddon(server, "turns-a"), new ChartAddon(server, "turns-b")];
    const [ofA, ofB, edited] = ["a", "b", "edited"].map((text) => crdOf(group, ["v1"], ["size"], text));
    await a.bring([ofA]);
    await b.bring([ofB]);
    expect(await a.refresh()).to.deep.equal(a.objects);
    expect((await a.bring([ofA], [configMap("more")])).written).to.deep.equal(["ConfigMap turns-a/more"]);
    expect(schemaOf(await live(group)).description).to.equal("b");
    await a.bring([edited]);
    expect((await b.bring([ofB])).written).to.deep.equal([]);
    expect(schemaOf(await live(group)).description).to.equal("edited");

    await server.kubectl(["delete", "crd", `things.${group}`]);
    expect(await b.inSession(refresh)).to.deep.equal({});
    await b.bring([ofB]);
    expect(schemaOf(await live(group)).description).to.equal("b");
  });

  it("updates one of kubectl or Helm, keeps its stored version and CA, and does not make it anyone's to take", async () => {
    const group = "theirs.test";
    const converting = (crd, caBundle: string) => {
      const webhook = { conversionReviewVersions: ["v1"], clientConfig: { url: "https://127.0.0.1:9", caBundle } };
      return { ...crd, spec: { ...crd.spec, conversion: { strategy: "Webhook", webhook } } };
    };
    const { "certificate-authority-data": ca } = JSON.parse(
      await server.kubectl(["config", "view", "--flatten", "-o=json"]),
    ).clusters[0].cluster;
    await server.kubectl(["create", "-f", "-"], JSON.stringify(converting(crdOf(group, ["v1beta1"]), ca)));
    await new ChartAddon(server, "theirs").bring([converting(crdOf(group, ["v1"]), "Cg==")]);
    const { spec } = await live(group);
    expect(spec.versions.map(({ name, storage }) => `${name} ${storage}`)).to.deep.equal(["v1 true", "v1beta1 false"]);
    expect(spec.conversion.webhook.clientConfig.caBundle).to.equal(ca);
    const taking = new TestAddon(server, "theirs-taker").up({ objs: [crdOf(group, ["v1"])] });
    expect(await taking.catch(String)).to.include("belongs to whoever ran");
    await server.kubectl(["delete", "crd", `things.${group}`, "--wait=false"]);
  });

  it("goes back to an older revision only where nobody else uses the newer", async () => {
    const group = "older.test";
    const [a, b] = [new ChartAddon(server, "older-a"), new ChartAddon(server, "older-b")];
    const [older, newer] = [crdOf(group, ["v1"]), crdOf(group, ["v1"], ["colour", "size"])];
    await a.bring([newer]);
    await a.bring([older]);
    expect(await fieldsOf(group)).to.deep.equal(["size"]);
    await b.bring([newer]);
    await a.bring([crdOf(group, ["v1"], ["size"], "edited")]);
    expect(await fieldsOf(group)).to.deep.equal(["colour", "size"]);
    expect(a.warnings.join()).to.include("is not updated: the cluster has a newer one");
  });

  it("leaves one that an addon declares to that addon, which may come later, and which then leaves it behind", async () => {
    const group = "declared.test";
    const [chart, plain] = [new ChartAddon(server, "declared-chart"), new TestAddon(server, "declared-plain")];
    await chart.bring([crdOf(group, ["v1"])]);
    await plain.up({ objs: [crdOf(group, ["v1"], ["shape"])] });
    await chart.bring([crdOf(group, ["v1"], ["colour", "size"])]);
    expect((await live(group)).metadata.annotations[OWNER]).to.include("declared-plain");
    expect(await plain.refresh()).to.deep.equal(plain.objects);
    expect(chart.warnings.join()).to.include('is not updated: it belongs to the addon "declared-plain"');
    await plain.remove();
    expect((await live(group)).metadata.annotations).not.to.have.property(OWNER);
  });

  const endings = {
    "it is brought again": (addon, crd) => addon.bring([crd]).then(() => addon.bring([])),
    "it leaves the chart at once": (addon, crd) => addon.bring([], [], { formerlyShared: [keyOf(crd)] }),
    "the addon is destroyed at once": (addon, crd) =>
      addon.inSession(remove, { destroying: true }, { shared: [keyOf(crd)] }),
  };
  for (const [index, [ending, act]] of Object.entries(endings).entries()) {
    it(`stays, though release 0.1 made it the addon's own, when ${ending}`, async () => {
      const group = `released-${index}.test`;
      const addon = new ChartAddon(server, `released-${index}`);
      await addon.up({ objs: [definition(group)] });
      await act(addon, definition(group));
      await addon.remove();
      expect((await live(group)).metadata.annotations).not.to.have.property(OWNER);
      expect(addon.warnings).to.deep.equal([]);
    });
  }

  it("is, in a state of release 0.1, any CRD of a chart that no template is known to have made", () => {
    const templated = definition("b.test");
    templated.metadata.labels = { "helm.sh/chart": "b-1.0.0" };
    const objects = byKey([definition("a.test"), templated, configMap("c")]);
    expect(sharedKeysOf({ args: { chart: "c" }, objects })).to.deep.equal([keyOf(definition("a.test"))]);
    for (const other of [{ args: {} }, { args: { chart: "c", skipCrds: true } }, { args: { chart: "c" }, shared: [] }])
      expect(sharedKeysOf({ ...other, objects })).to.deep.equal([]);
  });

  it("is older by its latest version, whatever its fields", () => {
    const order = ["v1alpha2", "v1alpha10", "v1beta1", "v1", "v2alpha1"];
    const revisions = order.map((name, at) => crdOf("a.test", [name], order.slice(at)));
    for (const [i, one] of revisions.entries())
      for (const [j, other] of revisions.entries()) expect(isOlder(one, other)).to.equal(i < j);
  });
});
