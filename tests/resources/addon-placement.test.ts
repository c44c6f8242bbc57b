import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { load } from "js-yaml";
import { addons } from "../../provider/engine/index.js";
import { AddonResource } from "../support/addon-resource.js";
import { claim, configMap, volumeFor } from "../support/addons.js";
import { apiProxy } from "../support/api-proxy.js";
import { sharedApiServer, startApiServer } from "../support/api-server.js";
import { quietOperation } from "../support/operation.js";
import { eventually } from "../support/waiting.js";

describe("an addon with a kubeconfig file", () => {
  let [server, other] = [];
  let [folder, namespace] = ["", ""];
  let addon: AddonResource;
  let count = 0;
  const args = { kubeconfig: "config", skipAwait: true, objs: [claim("data"), configMap("a")] };

  const write = (config: object, name = "config") => writeFileSync(join(folder, name), JSON.stringify(config));
  function configFor({ kubeconfig }, edit = (_) => {}) {
    const config = load(kubeconfig);
    config.contexts[0].context.namespace = namespace;
    edit(config);
    return config;
  }
  const failureOf = (run: Promise<unknown>) => run.then(() => "succeeded", String);
  async function present(where = server) {
    const { items } = JSON.parse(
      (await where.kubectl(["get", "pvc/data", "cm/a", "-n", namespace, "--ignore-not-found", "-o=json"])) || "{}",
    );
    return (items ?? []).flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.uid));
  }
  async function bind() {
    await server.kubectl(["create", "-f", "-"], JSON.stringify(volumeFor(namespace, "data")));
    await server.kubectl(["annotate", "pvc/data", "-n", namespace, "looked-at=now"]);
    await eventually("Bound", () =>
      server.kubectl(["get", "pvc/data", "-n", namespace, "-o=jsonpath={.status.phase}"]),
    );
  }

  before(async function () {
    [server, other] = await Promise.all([sharedApiServer(this), startApiServer(this)]);
  });
  after(() => other?.stop());
  beforeEach(async () => {
    [folder, namespace] = [mkdtempSync(join(tmpdir(), "localcluster-placed-")), `placed-${count++}`];
    await Promise.all([server, other].map((each) => each.kubectl(["create", "namespace", namespace])));
    write(configFor(server));
    addon = new AddonResource(namespace, { projectDirectory: folder });
    await addon.up(args);
  });
  afterEach(() => rmSync(folder, { recursive: true }));

  it("stays as it is when the file's namespace, current context, names, authority or address change", async () => {
    const [before, proxy] = [await present(), await apiProxy(server)];
    const elsewhere = load(other.kubeconfig);
    const edits = [
      (config) => Object.assign(config.contexts[0].context, { namespace: "default" }),
      (config) => {
        config.clusters.push({ ...elsewhere.clusters[0], name: "other" });
        config.users.push({ ...elsewhere.users[0], name: "other" });
        config.contexts.push({ name: "other", context: { cluster: "other", user: "other" } });
        config["current-context"] = "other";
      },
      (config) => {
        config["current-context"] = config.contexts[0].name = "renamed";
      },
      ({ clusters: [{ cluster }] }) => {
        writeFileSync(join(folder, "ca.crt"), atob(cluster["certificate-authority-data"]));
        Object.assign(cluster, { "certificate-authority": "ca.crt", "certificate-authority-data": undefined });
      },
      (config) => Object.assign(config.clusters[0], { cluster: JSON.parse(proxy.kubeconfig).clusters[0].cluster }),
    ];
    try {
      for (const edit of edits) {
        write(configFor(server, edit));
        expect(await addon.up(args), String(edit)).to.equal("same");
      }
    } finally {
      proxy.close();
    }
    write(configFor(server, edits[1]));
    expect(await addon.up({ ...args, objs: [...args.objs, configMap("b")] })).to.equal("update");
    expect(await present())
      .to.have.length(2)
      .and.deep.equal(before);
    await server.kubectl(["get", "cm/b", "-n", namespace]);
    await addon.destroy();
    expect(await present()).to.deep.equal([]);
  });

  it("takes another context when its first up never reached a cluster", async () => {
    const proxy = await apiProxy(server);
    proxy.close();
    write(JSON.parse(proxy.kubeconfig));
    const second = new AddonResource(`${namespace}-second`, { projectDirectory: folder });
    const up = () => second.up({ ...args, objs: [configMap("b")] });
    expect(await failureOf(up())).to.include("Cannot reach");
    const dead = JSON.parse(proxy.kubeconfig);
    write(
      configFor(server, ({ clusters, contexts }) => clusters.push(...dead.clusters) + contexts.push(...dead.contexts)),
    );
    expect(await up()).to.equal("create");
  });

  it("refuses a file that has come to lead to another cluster, or is missing, and names it", async () => {
    write(configFor(other));
    for (const run of [() => addon.up(args), () => addon.destroy()]) {
      expect(await failureOf(run())).to.include('"config" now leads to another cluster');
    }
    rmSync(join(folder, "config"));
    for (const run of [() => addon.up(args), () => addon.destroy()]) {
      expect(await failureOf(run())).to.include('the file "config" is missing');
    }
    write({ contexts: [] });
    expect(await failureOf(addon.destroy())).to.include('the kubeconfig has lost "test"');
    expect([(await present()).length, await present(other)]).to.deep.equal([2, []]);
  });

  it("follows the file to a cluster that was made in place of its own", async () => {
    const proxy = await apiProxy(server);
    write(
      configFor(server, (config) =>
        Object.assign(config.clusters[0], { cluster: JSON.parse(proxy.kubeconfig).clusters[0].cluster }),
      ),
    );
    await addon.up({ ...args, timeoutSeconds: 61 });
    proxy.close();
    write(configFor(other));
    expect(await addon.up(args)).to.equal("replace");
    expect(await present(other)).to.have.length(2);
  });

  it("follows the program to another cluster, but not away from a bound claim without allowDataLoss", async () => {
    await bind();
    write(configFor(other), "other");
    const moved = { ...args, kubeconfig: "other" };
    expect(await failureOf(addon.up(moved))).to.include(
      `would lose the data of PersistentVolumeClaim ${namespace}/data`,
    );
    expect(await present()).to.have.length(2);
    expect(await addon.up({ ...moved, allowDataLoss: true })).to.equal("replace");
    expect([await present(), (await present(other)).length]).to.deep.equal([[], 2]);
  });

  it("does the same with no Pulumi", async () => {
    await addon.destroy();
    await eventually("", () => server.kubectl(["get", "pvc", "-n", namespace, "-o=name"]));
    const up = (more: object, state?) =>
      addons.up(
        { owner: { id: namespace, name: "a", stack: "library" }, args: { ...args, ...more } },
        state,
        operation,
      );
    const operation = quietOperation({ projectDirectory: folder });
    const state = await up({});
    await bind();
    write(configFor(other), "other");
    expect(await failureOf(up({ kubeconfig: "other" }, state))).to.include("would lose the data");
    await up({ kubeconfig: "other", allowDataLoss: true }, state);
    expect([await present(), (await present(other)).length]).to.deep.equal([[], 2]);
  });

  it("keeps its claim through a replacement, and refuses one while the claim is bound", async () => {
    const [claimUid, mapUid] = await present();
    const replacing = { __replaceOnChanges: ["timeoutSeconds"] };
    expect(await addon.up({ ...args, timeoutSeconds: 61 }, replacing)).to.equal("replace");
    expect(await present())
      .to.have.length(2)
      .and.include(claimUid)
      .and.not.include(mapUid);
    await bind();
    expect(await failureOf(addon.up({ ...args, timeoutSeconds: 62 }, replacing))).to.include("would lose the data");
  });
});
