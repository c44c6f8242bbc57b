import { expect } from "chai";
import { runHooks } from "../../../provider/engine/addons/live/run-hooks.js";
import { configMap, definition, TestAddon, thing } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";
import { eventually } from "../../support/waiting.js";

function deployment(app = "web", container = {}) {
  const containers = [{ name: "main", image: "busybox", resources: { limits: { cpu: 0.5 } }, ...container }];
  const template = { metadata: { labels: { app } }, spec: { containers } };
  const spec = { replicas: 1, selector: { matchLabels: { app } }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec };
}

describe("an addon on a real API server", () => {
  let server;
  before(async function () {
    server = await sharedApiServer(this);
  });
  const failureOf = (run: Promise<unknown>) => run.then(() => "succeeded", String);

  it("applies a custom resource that comes before its CRD, and writes nothing the second time", async () => {
    const addon = new TestAddon(server, "order");
    const objs = [thing("order.example.com", "first"), definition("order.example.com")];
    expect((await addon.up({ objs })).written).to.have.length(2);
    expect((await addon.up({ objs })).written).to.deep.equal([]);
  });

  it("refuses an object that a person or another stack owns, names the owner, and writes nothing", async () => {
    const addon = new TestAddon(server, "owners");
    await addon.up({ objs: [configMap("ours")] });
    await addon.kubectl("create", "configmap", "theirs", "--from-literal=a=b");
    expect(await failureOf(addon.up({ objs: [configMap("new"), configMap("theirs")] }))).to.include(
      "ConfigMap owners/theirs belongs to whoever ran kubectl-create",
    );
    expect(await addon.kubectl("get", "configmaps", "--output=name"))
      .to.include("ours")
      .and.not.include("new");
    expect(await failureOf(new TestAddon(server, "rival").up({ objs: [configMap("ours", {}, "owners")] }))).to.include(
      'belongs to the addon "owners" of stack stack-owners',
    );
  });

  it("does not prune a namesake that someone has put in place of its object", async () => {
    const addon = new TestAddon(server, "namesake");
    await addon.up({ objs: [configMap("a"), configMap("b")] });
    await addon.kubectl("delete", "configmap", "a");
    await addon.kubectl("create", "configmap", "a");
    await addon.remove();
    expect(await addon.kubectl("get", "configmaps", "--output=name"))
      .to.include("configmap/a")
      .and.not.include("/b");
    expect(addon.warnings.join()).to.include("Namespace namesake stays: it holds ConfigMap namesake/a");
  });

  it("does not start again a Job that has deleted itself, until that Job changes", async () => {
    const addon = new TestAddon(server, "fleeting");
    const job = (image: string) => ({
      ...{ apiVersion: "batch/v1", kind: "Job", metadata: { name: "seed" } },
      spec: {
        ttlSecondsAfterFinished: 60,
        template: { spec: { restartPolicy: "Never", containers: [{ name: "a", image }] } },
      },
    });
    const written = async (image: string, colour: string) =>
      (await addon.up({ objs: [job(image), configMap("a", { colour })] })).written;
    await written("one", "red");
    await addon.kubectl("delete", "job", "seed");
    for (const colour of ["green", "blue"])
      expect(await written("one", colour)).to.deep.equal(["ConfigMap fleeting/a"]);
    expect(await written("two", "blue")).to.deep.equal(["Job.batch fleeting/seed"]);
  });

  it("does not let a hook delete an object of another addon of the stack", async () => {
    const addon = new TestAddon(server, "hooked");
    await addon.up({ objs: [configMap("shared")] });
    const { uid } = (await addon.get("configmap/shared")).metadata;
    const hook = configMap("shared", {}, "hooked");
    hook.metadata.annotations = { "helm.sh/hook": "pre-install" };
    const owner = { id: "chart", stack: "stack-hooked", name: "chart" };
    const run = addon.inSession((session) => runHooks(session, "pre-install", { hook }, owner));
    expect(await failureOf(run)).to.include('belongs to the addon "hooked"');
    expect((await addon.get("configmap/shared")).metadata.uid).to.equal(uid);
  });

  it("warns once of an object that it has to keep", async () => {
    const addon = new TestAddon(server, "keeping");
    const metadata = { name: "a", annotations: { "helm.sh/resource-policy": "keep" } };
    await addon.up({ objs: [{ ...configMap("a"), metadata }] });
    await addon.remove();
    expect(addon.warnings.filter((text) => text.includes("resource-policy"))).to.have.length(1);
  });

  it("keeps a CRD for as long as someone else has an object of its kind", async () => {
    const group = "kept.example.com";
    const addon = new TestAddon(server, "crds");
    const objs = [definition(group), thing(group, "ours")];
    await addon.up({ objs });
    await server.kubectl(["create", "-f", "-"], JSON.stringify(thing(group, "theirs")));
    await addon.up({ objs: [] });
    expect(await server.kubectl(["get", `things.${group}`, "-A", "--output=name"])).to.equal(`thing.${group}/theirs\n`);

    await server.kubectl(["delete", `things.${group}`, "theirs"]);
    await addon.up({ objs });
    await addon.up({ objs: [] });
    await eventually("", () => addon.kubectl("get", `crd/things.${group}`, "--ignore-not-found"));
  });

  it("replaces an object whose immutable field changes, unless it holds data", async () => {
    const addon = new TestAddon(server, "immutable");
    const claim = (storageClassName: string) => ({
      ...{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" } },
      spec: { storageClassName, accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } },
    });
    const uids = () => Promise.all(["deployment/web", "pvc/data"].map(async (w) => (await addon.get(w)).metadata.uid));
    await addon.up({ objs: [deployment("old"), claim("slow")] });
    const before = await uids();
    await addon.up({ objs: [deployment("new"), claim("slow")] });
    expect(await failureOf(addon.up({ objs: [deployment("new"), claim("fast")] }))).to.include("would lose its data");
    expect((await uids()).map((uid, at) => uid === before[at])).to.deep.equal([false, true]);
  });

  it("sees edits and deletions of what it declares, and nothing defaulted, respelt or added beside it", async () => {
    const addon = new TestAddon(server, "drift");
    const objs = [deployment(), configMap("gone")];
    await addon.up({ objs });
    await addon.kubectl("annotate", "deployment/web", "theirs=yes");
    expect(await addon.refresh()).to.deep.equal(addon.objects);

    await addon.kubectl("set", "image", "deployment/web", "main=alpine");
    await addon.kubectl("delete", "configmap", "gone");
    const edited = { ...deployment("web", { image: "alpine" }), metadata: { name: "web", namespace: "drift" } };
    expect(await addon.refresh()).to.deep.equal({ "Deployment.apps drift/web": edited });
    await addon.up({ objs });
    expect(await addon.refresh()).to.deep.equal(addon.objects);
    expect((await addon.get("deployment/web")).metadata.annotations).to.include({ theirs: "yes" });
  });

  it("waits for a Ready condition, and says what stands in its way", async () => {
    const addon = new TestAddon(server, "ready", { timeoutSeconds: 2, skipAwait: false });
    const group = "ready.example.com";
    const objs = (status: string) => [
      definition(group),
      thing(group, "db", { status: { conditions: [{ type: "Ready", status, reason: "NoDisk" }] } }),
    ];
    // The wait is short, so the CRD is given its time beforehand.
    await new TestAddon(server, "ready").up({ objs: objs("False") });
    expect(await failureOf(addon.up({ objs: objs("False") }))).to.include("ready/db: not Ready (NoDisk)");
    await addon.up({ objs: objs("True") });
  });

  // There is no kubelet here, so the test reports for it.
  const failures = {
    "cannot be scheduled: no room": {
      conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "no room" }],
    },
    "cannot start (ImagePullBackOff): no such tag": {
      containerStatuses: [{ name: "main", state: { waiting: { reason: "ImagePullBackOff", message: "no such tag" } } }],
    },
  };
  for (const [index, [words, status]] of Object.entries(failures).entries()) {
    it(`names the pod of a Deployment that ${words}`, async () => {
      const name = `failure-${index}`;
      const addon = new TestAddon(server, name);
      await addon.up({ objs: [deployment()] });
      await eventually(1, async () => (await addon.get("pods")).items.length);
      const pod = (await addon.get("pods")).items[0].metadata.name;
      await addon.kubectl(
        "patch",
        "pod",
        pod,
        "--subresource=status",
        "--type=merge",
        "-p",
        JSON.stringify({ status }),
      );
      const failure = await failureOf(
        new TestAddon(server, name, { timeoutSeconds: 2, skipAwait: false }).up({ objs: [deployment()] }),
      );
      expect(failure).to.include(`0 of 1 pods are available; pod ${pod}: `).and.include(words);
    });
  }
});
