import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { load } from "js-yaml";
import { root } from "../../scripts/run.js";
import { askLab } from "../lab/control.js";
import { isInLab } from "../lab/layout.js";
import { skip } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { isOfNode, LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";
import { dockerCli } from "./machine.js";

const NAME = "e2e-life";
const FIRST = `${NAME}-control-plane-1`;
const SETTINGS = "kernel.panic kernel.panic_on_oops vm.overcommit_memory kernel.keys.root_maxkeys kernel.pid_max";

const program = (clusterArgs = {}, withNode = true) => `
  const cluster = new LocalCluster("dev", ${JSON.stringify({ name: NAME, nodeDefaults: { labels: { for: "all" } }, ...clusterArgs })});
  ${withNode ? 'export const { nodeName, address, role } = new ClusterNode("extra", { cluster });' : ""}
  new Addon("web", { cluster, objs: ${JSON.stringify(webServer({ nodeName: FIRST }))} });
  new Addon("by-kubeconfig", {
    kubeconfig: cluster.kubeconfig,
    yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: by-kubeconfig}}",
  });
  export const { kubeconfig, clusterId, podSubnet, serviceSubnet, nodes, kubernetesVersion } = cluster;
  export const { clusterName, contextName, endpoint, certificateAuthority } = cluster;
`;

const SUBNETS = { nodeSubnet: "10.230.7.0/24", podSubnet: "10.231.0.0/16", serviceSubnet: "10.232.0.0/16" };
const OTHER = {
  networking: { ...SUBNETS, dnsDomain: "life.test" },
  apiServer: { listenAddress: "0.0.0.0", port: 19_443 },
};

describe("the life of a cluster", () => {
  let stack: Stack;
  let cluster: LiveCluster;
  let kernelSettings: string | undefined;
  const readKernelSettings = () => askLab("shell", `sysctl ${SETTINGS} net.netfilter.nf_conntrack_max`);

  before(async () => {
    if (isInLab()) kernelSettings = await readKernelSettings();
    stack = await Stack.create("life");
    stack.env.KUBECONFIG = join(stack.directory, "kubeconfig");
    stack.program(program());
  });
  after(() => stack.dispose());

  it("previews the cluster, its node and its addons' fields, and makes nothing", async () => {
    expect(await stack.pulumi("preview", "--diff")).to.include("Deployment.apps default/web");
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
  });

  it("finishes a creation whose CLI was killed, as one cluster", async () => {
    const { child, seen, finished } = stack.start("up", "--yes", "--skip-preview");
    const isInInit = async () => seen.output.includes("starting the control plane") || child.exitCode !== null;
    await eventually(true, isInInit, () => seen.output, 900);
    await new Promise((resolve) => setTimeout(resolve, 5000));
    expect(child.kill("SIGKILL"), seen.output).to.equal(true);
    await finished;

    await stack.pulumi("cancel", "--yes");
    await stack.up();
    cluster = await LiveCluster.of(stack);
    expect(await cluster.nodeNames()).to.deep.equal([FIRST, `${NAME}-extra`]);
    const { containers, volumes, networks } = await onEngine(NAME);
    expect(containers).to.deep.equal([FIRST, `${NAME}-extra`, `${NAME}-gateway`]);
    expect([volumes.filter(isOfNode).length, networks.length]).to.deep.equal([2, 1]);
    const { nodes, kubernetesVersion } = await stack.outputs();
    expect(nodes.map(({ name, role }) => [name, role])).to.deep.equal([[FIRST, "control-plane"]]);
    expect((await cluster.get("/version")).gitVersion).to.include(kubernetesVersion);
  });

  it("has outputs that agree with the kubeconfig and the Nodes, and writes no kubeconfig", async () => {
    const outputs = await stack.outputs();
    const { clusters, "current-context": context } = load(outputs.kubeconfig);
    const { server, "certificate-authority-data": authority } = clusters[0].cluster;
    expect(outputs).to.include({
      clusterName: NAME,
      contextName: context,
      endpoint: server,
      certificateAuthority: atob(authority),
    });
    const [first, extra] = (await cluster.get("/api/v1/nodes")).items;
    expect(outputs.nodes[0].address).to.equal(first.status.addresses[0].address);
    expect(outputs).to.include({
      nodeName: extra.metadata.name,
      address: extra.status.addresses[0].address,
      role: "worker",
    });
    expect(extra.metadata.labels).to.include({ for: "all" });
    expect(existsSync(stack.env.KUBECONFIG)).to.equal(false);
  });

  it("lets a pod on a ClusterNode reach a Service on the first node by name", async () => {
    expect(await cluster.fetchInPod("http://web", { nodeName: `${NAME}-extra` })).to.equal("hello");
  });

  it("leaves the machine's kernel settings as they were", async function () {
    if (!isInLab()) skip(this, "only the lab's machine is ours to read");
    expect(await readKernelSettings()).to.equal(kernelSettings);
  });

  it("previews no change, with or without a refresh", async () => {
    await stack.pulumi("preview", "--expect-no-changes");
    await stack.pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes");
    await stack.pulumi("preview", "--expect-no-changes");
  });

  it("stores no private key in plain text, and no path of the checkout", async () => {
    const state = await stack.state();
    expect(state).to.include("ciphertext");
    for (const text of ["PRIVATE KEY", "client-key-data", root.replace(/.$/, ""), stack.directory]) {
      expect(state).not.to.include(text);
    }
  });

  it("previews an edit with its addons, and what uses its kubeconfig, unchanged", async () => {
    stack.program(program({ workers: 1, networking: { logDnsQueries: true } }));
    expect(await stack.changes()).to.deep.equal({ "LocalCluster dev": "update" });
  });

  it("refuses at preview what cannot change, and replaces for it when asked to", async () => {
    stack.program(program({ apiServer: { port: 19_443 } }));
    expect(await stack.failing("preview")).to.include('replaceOnChanges: ["apiServer.port"]');
    stack.program(
      program({ apiServer: { port: 19_443 } }).replace("});", '}, { replaceOnChanges: ["apiServer.port"] });'),
    );
    expect(await stack.changes()).to.include({ "LocalCluster dev": "replace" });
  });

  it("keeps the cluster when the resource is renamed with an alias", async () => {
    stack.program(program().replace('"dev"', '"renamed"').replace("});", '}, { aliases: [{ name: "dev" }] });'));
    expect(await stack.changes()).to.deep.equal({});
  });

  it("is replaced for other networks, and has its node and addons again", async () => {
    const { clusterId } = await stack.outputs();
    stack.program(program(OTHER));
    const replaced = [
      "ClusterIdentity dev",
      "LocalCluster dev",
      "ClusterNode extra",
      "Addon web",
      "Addon by-kubeconfig",
    ];
    expect(await stack.changes()).to.deep.equal({
      ...Object.fromEntries(replaced.map((name) => [name, "replace"])),
      ...{ "AddonIdentity web": "update", "AddonIdentity by-kubeconfig": "update" },
    });
    await stack.up();

    expect((await stack.outputs()).clusterId).not.to.equal(clusterId);
    cluster = await LiveCluster.of(stack);
    const { spec, status } = await cluster.get(`/api/v1/nodes/${NAME}-extra`);
    const { clusterIP } = (await cluster.get("/api/v1/namespaces/default/services/web")).spec;
    expect(`${status.addresses[0].address} ${spec.podCIDR} ${clusterIP}`).to.match(
      /^10\.230\.7\.\S+ 10\.231\.\S+ 10\.232\./,
    );
    expect(await stack.outputs()).to.include({ podSubnet: SUBNETS.podSubnet, serviceSubnet: SUBNETS.serviceSubnet });
    expect(await dockerCli(["port", `${NAME}-gateway`])).to.include("-> 0.0.0.0:19443");
    expect(await cluster.fetchInPod("http://web.default.svc.life.test", { nodeName: `${NAME}-extra` })).to.equal(
      "hello",
    );
    await cluster.get("/api/v1/namespaces/default/configmaps/by-kubeconfig");
  });

  it("removes the Node and the host of a ClusterNode that leaves the program", async () => {
    stack.program(program(OTHER, false));
    await stack.up();
    expect(await cluster.nodeNames()).to.deep.equal([FIRST]);
    expect((await onEngine(NAME)).volumes.filter(isOfNode)).to.have.length(1);
  });

  it("is kept by `protect`, and by `retainOnDelete`", async () => {
    const state = join(stack.directory, "state.json");
    const upWith = (options: string) => {
      stack.program(program(OTHER, false).replace("});", `}, { ${options} });`));
      return stack.up();
    };
    const before = await onEngine(NAME);
    await stack.pulumi("stack", "export", "--file", state);
    await upWith("protect: true");
    expect(await stack.failing("destroy", "--yes")).to.include("protect");
    await upWith("retainOnDelete: true");
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(before);
    await stack.pulumi("stack", "import", "--file", state);
  });

  it("leaves no container, volume or network after destroy", async () => {
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
  });
});
