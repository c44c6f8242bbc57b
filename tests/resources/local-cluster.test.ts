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
  before(async () => {
    releases = await serveRoutes({
      "/stable-1.33.txt": "v1.33.4\n",
      "/v1.33.4/bin/linux/amd64/kubeadm.sha256": "0".repeat(64),
    });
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

  it("previews a cluster, its version, a node and every field of its addons", async () => {
    stack.program(`
      const cluster = new LocalCluster("dev", { kubernetesVersion: "1.33", controlPlanes: 2, addons: ["metrics-server"] });
      new ClusterNode("batch", { cluster, memory: "4Gi" });
      new Addon("dashboard", { cluster, catalog: "dashboard" });
      new Addon("app", { cluster, yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: green}}" });
    `);
    const { code, output: preview } = await stack.start("preview", "--diff").finished;
    expect(code, preview).to.equal(0);
    const expected = [
      '"1.33.4"',
      '"4Gi"',
      '"green"',
      "Deployment.apps kube-system/metrics-server",
      "Namespace headlamp",
    ];
    for (const text of [...expected, "2 tolerate no more failures than 1"]) expect(preview).to.include(text);
  });

  it("renders an addon for the version in the tag of `nodeImage`", async () => {
    stack.program(`
      const cluster = new LocalCluster("dev", { nodeImage: "kindest/node:v1.33.4" });
      new Addon("dashboard", { cluster, catalog: "dashboard" });
    `);
    const { steps } = JSON.parse(await stack.pulumi("preview", "--json"));
    expect(steps.find(({ urn }) => urn.includes(":Addon::")).newState.inputs.__renderedFor).to.equal("1.33.4");
  });

  it("masks credentials that the program has not marked, and flags that it has", async () => {
    stack.program(`
      const cluster = new LocalCluster("dev", {
        registries: { auth: { "docker.io": { username: "me", password: "hunter" } } },
        security: pulumi.output({ staticTokens: [{ token: "hunter", user: "me" }] }),
        extraArgs: { apiServer: { "api-audiences": pulumi.secret("hunter") }, kubelet: { "provider-id": pulumi.secret("hunter") } },
      });
      new ClusterNode("batch", { cluster });
    `);
    const { code, output } = await stack.start("preview", "--diff").finished;
    expect(code, output).to.equal(0);
    expect(output).to.include("kube-apiserver:v1.34.3").and.not.include("hunter");
    expect(await stack.pulumi("preview", "--json")).not.to.include("hunter");
  });

  const mistakes = {
    'new LocalCluster("a", { restoreFrom: "index.js" })': [
      "restoreFrom: ",
      "index.js is damaged, or is not a snapshot",
    ],
    'new LocalCluster("a", { worker: 1, ports: ["80-90"], addons: ["ingres"] })': [
      'worker: unknown property. Did you mean "workers"?',
      'ports[0]: must be like "8080:80"',
      '"ingres" is not in the catalog. Did you mean "ingress"? It has: dashboard, gpu',
    ],
    'new LocalCluster("a", { addons: { ingress: { accessLog: 7 } } })': [
      "addons.ingress.accessLog: must be true or false",
    ],
    'new LocalCluster("a", { workers: [{ mounts: ["./no such folder:/src"] }] })': [
      "no such folder does not exist. Make it",
    ],
    'new LocalCluster("a", { name: "a".repeat(47), workers: [{ name: "b".repeat(20) }] })': ["is over 63 characters"],
    'new LocalCluster("a", { driver: "qemu", workers: [{ mounts: ["./index.js:/a"] }] })': [
      "a VM can only share folders",
    ],
    'new ClusterNode("b", { cluster: new LocalCluster("a"), role: "control-plane", memory: "512Mi" })': [
      'b is a control plane, and needs at least "1Gi"',
    ],
    'new LocalCluster("a", { images: ["./app.tar"] })': ["app.tar does not exist"],
    'new LocalCluster("a", { kubeconfigFile: "index.js" })': ["index.js", "The file is left as it was"],
    'new LocalCluster("a", { kubernetesVersion: "1.33.99" })': ["has no release 1.33.99. Choose one that exists"],
    'new Addon("a", { cluster: new LocalCluster("a", { addons: ["gpu"] }), catalog: "gpu", skipCrds: true })': [
      '"gpu" is in the cluster\'s addons too',
      "skipCrds: has no effect without chart",
    ],
  };
  for (const [program, messages] of Object.entries(mistakes)) {
    it(`refuses ${program} at preview`, async () => {
      stack.program(program);
      const output = await stack.failing("preview");
      for (const message of messages) expect(output).to.include(message);
    });
  }

  it("pins what `stable` stands for, until the text changes", async () => {
    const routes = { "/stable.txt": "v1.33.4\n", "/stable-1.34.txt": "v1.34.3\n" };
    const site = await serveRoutes(routes);
    const program = (text: string) =>
      stack.program(`new LocalCluster("a", { kubernetesVersion: "${text}", sources: { releases: "${site.url}" } });`);
    program("stable");
    // The version is recorded before the engine is missed.
    await stack.failing("up", "--yes", "--skip-preview");
    routes["/stable.txt"] = "v1.34.3\n";
    expect(await stack.pulumi("preview", "--diff")).to.include("kube-apiserver:v1.33.4");
    program("1.34");
    expect(await stack.pulumi("preview", "--diff")).to.include("kube-apiserver:v1.34.3");
    site.close();
    await stack.destroy();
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

  it("says that the engine is not running, stores no path of the library, and can be destroyed all the same", async () => {
    stack.program('new LocalCluster("dev");');
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.match(/docker\.sock is not running .*Start it/);
    expect(await stack.state())
      .to.include("ClusterVersion")
      .and.not.include(root);
    await stack.destroy();
  });
});
