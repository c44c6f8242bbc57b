// What a person reads in `pulumi preview`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { contentHashOf } from "../../provider/engine/cluster/diff.js";
import { nodeFilesVersion } from "../../provider/engine/node/node-files.js";
import { readInputs } from "../../provider/resources/state/local-cluster.js";
import { root } from "../../scripts/run.js";
import { sharedApiServer } from "../support/api-server.js";
import { Stack } from "../support/stack.js";

const FIXTURE = join(root, "tests/compatibility/fixtures/stacks/0.1-containers");
const [STORED] = readFileSync(join(FIXTURE, "program.txt"), "utf8").split("new Addon");

const clusterIn = (resources) => resources.find(({ type }) => type.endsWith(":LocalCluster"));

/** The lines that `--diff` prints under a resource of this type, without their padding. */
function linesOf(preview: string, type: string) {
  const [, section = ""] = preview.split(new RegExp(`localcluster:${type}: \\(\\w+\\)\n`));
  const lines = section.split(/^(?:.*localcluster:\w+: \(|\s*--outputs|\S)/m)[0].split("\n");
  return lines.map((line) => line.trim().replace(/\s+:/, ":")).filter((line) => !/^(\[(id|urn)=|[}\]]?$)/.test(line));
}

describe("a preview", () => {
  let stack: Stack;
  const preview = async (...flags: string[]) => {
    const { code, output } = await stack.start("preview", ...flags).finished;
    expect(code, output).to.equal(0);
    expect(output).not.to.match(/__[a-z]+[A-Z:,\]]/);
    return output;
  };
  beforeEach(async () => {
    stack = await Stack.create("stored");
    stack.write("sources.yaml", "releases: http://127.0.0.1:9");
    stack.env.LOCALCLUSTER_SOURCES = "sources.yaml";
    stack.env.DOCKER_HOST = `unix://${join(stack.directory, "docker.sock")}`;
  });
  afterEach(() => stack.remove());

  async function load(revise = (_resources) => undefined) {
    const state = JSON.parse(readFileSync(join(FIXTURE, "state.json"), "utf8"));
    state.deployment.resources = state.deployment.resources.filter(({ type }) => !type.endsWith(":Addon"));
    revise(state.deployment.resources);
    stack.write("state.json", JSON.stringify(state));
    await stack.pulumi("stack", "import", "--file", "state.json");
  }
  const withArguments = (text: string, program = STORED) => program.replace('"dev", {', `$& ${text},`);

  it("of a new cluster with addons is short, and has each argument once", async () => {
    stack.program(`
      const cluster = new LocalCluster("dev", { name: "once", addons: ["ingress", "metrics-server", "dashboard"] });
      new Addon("app", { kubeconfig: cluster.kubeconfig, objs: [] });
    `);
    const output = await preview("--diff");
    expect(output.split("\n").length).to.be.below(140);
    expect(output).to.include("DaemonSet.apps traefik/traefik").and.include("library/traefik:");
    expect(linesOf(output, "ClusterVersion")).to.have.length(1);
    for (const type of ["ClusterIdentity", "StackIdentity", "AddonIdentity"]) {
      expect(output).to.include(`${type}: (create)`);
      expect(linesOf(output, type)).to.deep.equal([]);
    }
  });

  it("shows an edit and what follows from it, says why an update with no edit is due, and follows ignoreChanges", async () => {
    await load();
    const unwrap = (_key, value) => (value?.plaintext ? JSON.parse(value.plaintext, unwrap) : value);
    const exported = JSON.parse(await stack.pulumi("stack", "export", "--show-secrets"), unwrap).deployment.resources;
    const __findings = await contentHashOf(readInputs(clusterIn(exported).inputs));
    await load((resources) => {
      resources.find(({ type }) => type.endsWith(":ClusterNode")).outputs.problems = ["batch is stopped"];
      // So that the `up` below has no work for an engine.
      Object.assign(clusterIn(resources).outputs, { __findings, __nodeFiles: nodeFilesVersion("container") });
    });
    stack.program(STORED.replace("logDnsQueries: true", "logDnsQueries: false"));
    const first = await preview("--diff");
    expect(linesOf(first, "LocalCluster")).to.deep.equal(["~ networking: {", "~ logDnsQueries: true => false"]);
    expect(first).to.include("An update is due: batch is stopped.").and.include("ClusterNode: (update)");
    expect(linesOf(first, "ClusterNode")).to.deep.equal([]);
    expect(first).to.match(/An update is due: addonOutline\.storage.*allowVolumeExpansion changes/);

    const ignoring = withArguments('name: "other"')
      .replace("logDnsQueries", 'podSubnet: "10.99.0.0/16", logDnsQueries')
      .replace(/ {2}registries.*/, "")
      .replace("\n});", '\n}, { ignoreChanges: ["name", "networking.podSubnet", "registries"] });');
    stack.program(ignoring);
    await stack.up(...["ClusterVersion", "ClusterIdentity", "LocalCluster"].map((type) => `--target=**:${type}::*`));
    expect(await stack.state())
      .to.include("__arg_registries")
      .and.not.include("registry.example.com");

    stack.program(withArguments('addons: { storage: { reclaimPolicy: "Retain" } }', ignoring));
    const second = await preview("--diff");
    expect(second).not.to.include("(replace)");
    expect(linesOf(second, "LocalCluster").slice(0, 4)).to.deep.equal([
      ...["~ addonOutline: {", "~ storage: {", "~ StorageClass.storage.k8s.io standard: {"],
      '+ reclaimPolicy: "Retain"',
    ]);
  });

  it("reports a wrong argument once, for the user's resource, and `up` stops before it replaces anything", async () => {
    await load();
    stack.program(withArguments('name: "other", allowDataLoss: true, worker: 1'));
    const output = await stack.failing("preview", "--diff");
    expect(output.match(/.*unknown property.*/g).map((line) => line.split("localcluster:")[1])).to.deep.equal([
      "LocalCluster resource 'dev' has a problem: worker: unknown property. Did you mean \"workers\"?",
    ]);
    expect(output).not.to.match(/ClusterIdentity|\(replace\)/);
    expect(await stack.failing("up", "--yes", "--skip-preview"))
      .to.include('LocalCluster "dev": worker: unknown property')
      .and.not.match(/delet(e|ing)/);
  });

  it("of an addon has no bookkeeping and no secret's keys, in an edit, a replacement or a run that is due", async function () {
    const server = await sharedApiServer(this);
    stack.write("kubeconfig", server.kubeconfig);
    const program = (more: string, hidden: string, options = "{}") =>
      stack.program(`
        const map = (name, data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
        const objs = [map("open", { size: "1", ${more} }), map("hidden", ${hidden})];
        new Addon("read", { kubeconfig: "kubeconfig", namespace: "read", createNamespace: true, objs }, ${options});
      `);
    const secret = 'pulumi.secret({ "hunter-key": "a" })';
    program("", secret);
    await stack.up();

    program('"__init__.py": pulumi.secret("hunter")', '{ plain: "b" }');
    const edit = await preview("--diff");
    expect(edit).not.to.include("hunter");
    expect(linesOf(edit, "Addon")).to.include("+ __init__.py: [secret]").and.have.length.below(10);
    program('token: pulumi.secret("hunter")', secret, '{ replaceOnChanges: ["objs"] }');
    expect(await preview()).to.match(/Addon read replace \[diff: ~objects\]/);

    await server.kubectl(["delete", "configmaps", "-n=kube-system", "--field-selector", await inventory()]);
    program("", secret);
    const due = await preview("--diff");
    expect(due).to.include("An update is due: the cluster has been changed").and.include("Addon: (update)");
    expect(linesOf(due, "Addon")).to.deep.equal([]);

    async function inventory() {
      const { resources } = JSON.parse(await stack.state()).deployment;
      return `metadata.name=localcluster-addon-${resources.find(({ type }) => type.endsWith(":Addon")).id}`;
    }
  });
});
