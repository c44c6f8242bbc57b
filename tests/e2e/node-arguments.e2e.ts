// A cluster with no pod network, whose nodes are judged by their Node objects and their containers.
import { X509Certificate } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { askLab } from "../lab/control.js";
import { isInLab } from "../lab/layout.js";
import { localcluster } from "../support/command-line.js";
import { companyAuthority } from "../support/openssl.js";
import { skip } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { isOfNode, LiveCluster, onEngine, webServer } from "./live-cluster.js";
import { dockerCli, onNode, shareFolder } from "./machine.js";

const NAME = "fitted-test-dev";
const [FIRST, CHOSEN] = [`${NAME}-control-plane-1`, `${NAME}-chosen`];
const TAINT = { key: "dedicated", value: "batch", effect: "NoSchedule" };

/** The lab's guest has no chattr. The numbers are FS_IOC_GETFLAGS, FS_IMMUTABLE_FL and FS_IOC_SETFLAGS. */
function toggleImmutable(file: string) {
  const script = `open F, shift or die $!; ioctl F, 0x80086601, $flags = pack "q" or die $!;
    ioctl F, 0x40086602, $flags = pack "q", 16 ^ unpack "l", $flags or die $!`;
  return askLab("shell", `perl -e '${script}' ${file}`);
}

describe("a cluster with a name made for it, the user's authority, and a ClusterNode that changes", () => {
  let [stack, cluster, authority, unshare] = [];
  const clusterArgs = {
    networking: { cni: "none" },
    security: { certificateAuthority: { cert: "ca.pem", key: "ca.pem" } },
  };

  function program(nodeArgs = {}, { args = {}, more = "", resource = "dev", options = {}, withNode = true } = {}) {
    const node = { name: "chosen", taints: [TAINT], cpus: 0.5, memory: "1Gi", ...nodeArgs };
    stack.program(`
      const cluster = new LocalCluster("${resource}", ${JSON.stringify({ ...clusterArgs, ...args })}, ${JSON.stringify(options)});
      ${withNode ? `new ClusterNode("extra", { cluster, ...${JSON.stringify(node)} });` : ""}
      ${more}
      export const { kubeconfig, certificateAuthority } = cluster;
    `);
  }
  const chosen = () => cluster.get(`/api/v1/nodes/${CHOSEN}`);

  before(async () => {
    stack = await Stack.create("fitted");
    delete stack.env.KUBECONFIG;
    authority = companyAuthority().chain;
    stack.write("ca.pem", authority.cert + authority.key);
    mkdirSync(join(stack.directory, "shared/inner"), { recursive: true });
    unshare = await shareFolder(realpathSync(stack.directory));
    program();
    await stack.up();
    cluster = await LiveCluster.of(stack);
  });
  after(async () => {
    await stack.dispose();
    await unshare?.();
  });

  it("has the authority that it was given", async () => {
    const [given, used] = [authority.cert, (await stack.outputs()).certificateAuthority];
    expect(new X509Certificate(used).fingerprint256).to.equal(new X509Certificate(given).fingerprint256);
    const served = await dockerCli(["exec", FIRST, "cat", "/etc/kubernetes/pki/apiserver.crt"]);
    expect(new X509Certificate(served).verify(new X509Certificate(given).publicKey)).to.equal(true);
  });

  it("leaves the pod network to the user", async () => {
    const ready = (await chosen()).status.conditions.find(({ type }) => type === "Ready");
    expect(ready.status).to.equal("False");
    expect(ready.message).to.include("NetworkPluginNotReady");
  });

  it("is in no kubeconfig file, until `kubeconfig --merge`", async () => {
    const usual = join(homedir(), ".kube/config");
    expect(existsSync(usual) ? readFileSync(usual, "utf8").includes(NAME) : false).to.equal(false);
    const KUBECONFIG = join(stack.directory, "merged");
    const { code, stderr } = await localcluster(["kubeconfig", NAME, "--merge"], { env: { KUBECONFIG } });
    expect(code, stderr).to.equal(0);
    expect(readFileSync(KUBECONFIG, "utf8")).to.include(`current-context: localcluster-${NAME}`);
  });

  it("gives the node its name, and a taint that is written as an object", async () => {
    expect(await cluster.nodeNames()).to.deep.equal([CHOSEN, FIRST]);
    expect((await chosen()).spec.taints).to.deep.include(TAINT);
  });

  it("keeps the made name when the resource is renamed with an alias", async () => {
    program({}, { resource: "renamed", options: { aliases: [{ name: "dev" }] } });
    expect(await stack.changes()).to.deep.equal({});
  });

  it("previews a replacement of the node for another name or role", async () => {
    for (const other of [{ name: "other" }, { role: "control-plane", cpus: 1 }]) {
      program(other);
      expect(await stack.changes()).to.deep.equal({ "ClusterNode extra": "replace" });
    }
  });

  it("shows the scheduler new limits, in the same container", async () => {
    const container = () => dockerCli(["inspect", "--format={{.Id}} {{.State.StartedAt}}", CHOSEN]);
    const before = await container();
    program({ cpus: 0.7, memory: "768Mi" });
    await stack.up();
    const limits = async () => {
      const { cpu, memory } = (await chosen()).status.allocatable;
      return { cpu, memory };
    };
    await eventually({ cpu: "700m", memory: "768Mi" }, limits);
    expect(await container()).to.equal(before);
    expect(await dockerCli(["exec", CHOSEN, "cat", "/sys/fs/cgroup/memory.max"])).to.equal(`${768 * 2 ** 20}`);
  });

  it("says that the engine has no GPUs, and has the same node once they are taken out", async function () {
    if (!isInLab()) skip(this, "only the lab's engine is known to have no GPUs");
    const { uid } = (await chosen()).metadata;
    program({ gpus: "all" });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include(`gpus: ${CHOSEN} has no NVIDIA device`);
    program({}, { more: 'new ClusterNode("new", { cluster, gpus: "all" });' });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.match(/gpus: .*device driver/);
    program();
    await stack.up();
    expect((await chosen()).metadata.uid).to.equal(uid);
    expect((await onEngine(NAME)).volumes.filter(isOfNode)).to.have.length(2);
    expect(await dockerCli(["exec", CHOSEN, "systemctl", "is-active", "kubelet"])).to.equal("active");
  });

  it("makes the containers again that the engine has failed to remove, with the same node", async function () {
    if (!isInLab()) skip(this, "only the lab's engine is ours to obstruct");
    const { uid } = (await chosen()).metadata;
    for (const name of [CHOSEN, `${NAME}-gateway`]) {
      const file = await dockerCli(["inspect", "--format={{.HostnamePath}}", name]);
      await toggleImmutable(file);
      await dockerCli(["rm", "--force", name]).catch(() => undefined);
      await toggleImmutable(file);
      expect(await dockerCli(["inspect", "--format={{.State.Dead}}", name])).to.equal("true");
    }
    program();
    expect(await stack.up("--refresh")).to.include(`${CHOSEN} has lost its container`);
    expect((await chosen()).metadata.uid).to.equal(uid);
    expect(await dockerCli(["exec", CHOSEN, "systemctl", "is-active", "kubelet"])).to.equal("active");
  });

  it("shows the machine what the node mounts in a `Bidirectional` folder", async function () {
    if (!isInLab()) skip(this, "only the lab's machine is ours to mount on");
    program({ mounts: [{ hostPath: "shared", nodePath: "/shared", propagation: "Bidirectional" }] });
    await stack.up();
    await onNode(CHOSEN, "mount -t tmpfs none /shared/inner && echo mounted >/shared/inner/word");
    const seen = await askLab("shell", `cat '${realpathSync(stack.directory)}/shared/inner/word'`).finally(() =>
      onNode(CHOSEN, "umount /shared/inner"),
    );
    expect(seen.trim()).to.equal("mounted");
    expect(existsSync(join(stack.directory, "shared/inner/word"))).to.equal(false);
  });

  it("has every node on its old address after the power is cut, though a lower one is free", async function () {
    if (!isInLab()) skip(this, "only the lab's power is ours to cut");
    const last = 'new ClusterNode("last", { cluster });';
    program({}, { more: last });
    await stack.up();
    program({}, { more: last, withNode: false });
    await stack.up();
    const format = "--format={{.State.Status}} {{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}";
    const addresses = () => dockerCli(["inspect", format, FIRST, `${NAME}-last`, `${NAME}-gateway`]);
    const before = await addresses();
    expect(before).to.match(/^(running [\d.]+\n?){3}$/);
    await unshare();
    unshare = undefined;
    // Or else the disk may forget that a node was removed.
    await askLab("shell", "sync");
    await askLab("cut-power");
    await eventually(before, addresses, undefined, 400);
    await eventually([FIRST, `${NAME}-last`], () => cluster.nodeNames(), undefined, 400);
  });

  it("gives up a wait after its `timeoutSeconds`", async () => {
    program();
    await stack.up();
    program(
      {},
      { args: { timeoutSeconds: 15 }, more: `new Addon("web", { cluster, objs: ${JSON.stringify(webServer())} });` },
    );
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include("Not ready after 15 s");
    program();
    await stack.up();
  });
});
