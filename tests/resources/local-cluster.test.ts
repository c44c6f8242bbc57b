// All that needs no engine: previews, and bad input.
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { output } from "@pulumi/pulumi";
import { expect } from "chai";
import { ClusterNode } from "../../provider/index.js";
import { root } from "../../scripts/run.js";
import { serveRoutes } from "../support/file-server.js";
import { Stack } from "../support/stack.js";

describe("LocalCluster, through the Pulumi CLI, with no engine running", () => {
  let stack: Stack;
  let releases;
  const routes = {
    "/stable.txt": "v1.33.4\n",
    "/stable-1.33.txt": "v1.33.4\n",
    "/v1.33.4/bin/linux/amd64/kubeadm.sha256": "0".repeat(64),
  };
  before(async () => {
    releases = await serveRoutes(routes);
    stack = await Stack.create("preview");
    stack.write("sources.yaml", Buffer.from(`\uFEFFreleases: ${releases.url}\r\n`, "utf16le").swap16());
    Object.assign(stack.env, {
      DOCKER_HOST: `unix://${join(stack.directory, "docker.sock")}`,
      LOCALCLUSTER_SOURCES: "sources.yaml",
    });
  });
  after(() => {
    releases.close();
    stack.remove();
  });

  describe("previews", () => {
    let [text, json] = [];
    before(async () => {
      stack.program(`
        const cluster = new LocalCluster("dev", {
          registries: { auth: { "docker.io": { username: "me", password: "hunter" } } },
          security: pulumi.output({ staticTokens: [{ token: "hunter", user: "me" }] }),
          extraArgs: { apiServer: { "api-audiences": pulumi.secret("hunter") }, kubelet: { "provider-id": pulumi.secret("hunter") } },
        });
        new ClusterNode("batch", { cluster });
        const two = new LocalCluster("two", { kubernetesVersion: "1.33", controlPlanes: 2, addons: ["metrics-server"],
          networking: { network: "shop" }, extraHosts: ["db.test=192.0.2.7"] });
        new ClusterNode("large", { cluster: two, memory: "4Gi" });
        new Addon("app", { cluster: two, yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: green}}" });
        new LocalCluster("images", { images: pulumi.secret(["hunter/app:1"]), etcd: { image: pulumi.secret("hunter/etcd:3.6.4-0") } });
        new Addon("dashboard", { cluster: new LocalCluster("ready", { nodeImage: "kindest/node:v1.33.4" }), catalog: "dashboard" });
      `);
      [text, json] = await Promise.all([stack.start("preview", "--diff").finished, stack.pulumi("preview", "--json")]);
    });

    it("a cluster, its version, a node and every field of its addons", () => {
      expect(text.code, text.output).to.equal(0);
      expect(text.output).to.match(/ClusterVersion::two\]\s+version\s*: "1.33.4"/);
      const expected = ['"4Gi"', '"green"', "Deployment.apps kube-system/metrics-server", "Namespace headlamp"];
      for (const each of [...expected, "2 tolerate no more failures than 1"]) expect(text.output).to.include(each);
    });

    it("a node that joins its cluster's network and resolves its names", () => {
      const { inputs } = JSON.parse(json).steps.find(({ urn }) => urn.endsWith(":ClusterNode::large")).newState;
      expect(inputs.fromCluster).to.deep.equal({ extraHosts: ["db.test=192.0.2.7"] });
      expect(inputs.__cluster.networking).to.deep.equal({ network: "shop" });
    });

    it("an addon for the version in the tag of `nodeImage`", () => {
      const { steps } = JSON.parse(json);
      expect(steps.find(({ urn }) => urn.endsWith(":Addon::dashboard")).newState.inputs.__renderedFor).to.equal(
        "1.33.4",
      );
    });

    it("no credentials that the program has not marked, and no flags or images that it has", () => {
      expect(text.output).to.include("kube-apiserver:v1.34.3").and.not.include("hunter");
      expect(json).not.to.include("hunter");
    });
  });

  it("refuses at preview an addon that the cluster has too", async () => {
    stack.program(
      'new Addon("a", { cluster: new LocalCluster("a", { addons: ["gpu"] }), catalog: "gpu", skipCrds: true })',
    );
    expect(await stack.failing("preview"))
      .to.include(`"gpu" is in the cluster's addons too`)
      .and.include("skipCrds: has no effect without chart");
  });

  it("stops its work when the CLI is killed", async () => {
    const asked = new EventEmitter();
    const silent = await serveRoutes({ "/stable.txt": (_, response) => asked.emit("request", response) });
    stack.program(`new LocalCluster("a", { kubernetesVersion: "stable", sources: { releases: "${silent.url}" } });`);
    const { child } = stack.start("preview");
    const [response] = await once(asked, "request");
    const hungUp = once(response, "close");
    // A provider that went on would never find this download stalled, and never hang up.
    const trickle = setInterval(() => response.write(" "), 500);
    child.kill("SIGKILL");
    await hungUp;
    clearInterval(trickle);
    silent.close();
    expect(silent.asked).to.have.length(1);
  });

  it("refuses anything else in place of a node's cluster", () => {
    for (const cluster of [undefined, "dev", {}, output({})]) {
      expect(() => new ClusterNode("a", { cluster })).to.throw('"a": cluster: must be the LocalCluster itself');
    }
  });

  it("pins the version though the engine is not running, stores no path of the library, and can be destroyed", async () => {
    stack.program('new LocalCluster("dev", { kubernetesVersion: "stable" });');
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.match(/docker\.sock is not running .*Start it/);
    expect(await stack.state())
      .to.include("ClusterVersion")
      .and.not.include(root);
    routes["/stable.txt"] = "v1.34.3\n";
    expect(await stack.pulumi("preview", "--diff")).to.include("kube-apiserver:v1.33.4");
    await stack.destroy();
  });
});
