// What a container node is made from, changed under a living cluster.
import { realpathSync } from "node:fs";
import { expect } from "chai";
import { FILES_PORT, isInLab, MIRROR, REGISTRY } from "../lab/layout.js";
import { KUBERNETES_VERSION } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { needReleases } from "./guests.js";
import { LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";
import { dockerCli, onNode, shareFolder } from "./machine.js";

const READY = isInLab() ? `stand-in/node:v${KUBERNETES_VERSION}` : `kindest/node:v${KUBERNETES_VERSION}`;
const NODE = "made-control-plane-1";
const PACKAGES = `http://${MIRROR}:${FILES_PORT}/debian`;
const WITH_DOCKER = { containerRuntime: "docker", runtimeOptions: isInLab() ? { version: "0.4.3" } : {} };
const MOUNTS = ["./shared:/shared"];

/** The lab has no kindest/node. This has what matters of it: its programs' places, its units, and no Node.js. */
const STAND_IN = `FROM ${REGISTRY}/library/debian:trixie-slim
RUN rm -f /etc/apt/sources.list.d/* && echo 'deb ${PACKAGES} trixie main' >/etc/apt/sources.list \\
 && apt-get -o Acquire::Languages=none update && apt-get install -y --no-install-recommends systemd systemd-sysv containerd curl \\
 && mv /usr/bin/containerd* /usr/bin/ctr /usr/local/bin/ && mkdir -p /etc/kubernetes/manifests /etc/systemd/system/kubelet.service.d \\
 && printf '[Service]\\nExecStart=\\nExecStart=/bin/false\\n' >/etc/systemd/system/kubelet.service.d/10-kubeadm.conf \\
 && for name in kubeadm kubelet kubectl; do \\
   curl -fso /usr/bin/$name http://${MIRROR}:${FILES_PORT}/release/v${KUBERNETES_VERSION}/bin/linux/amd64/$name && chmod +x /usr/bin/$name; done
ENTRYPOINT ["/bin/false"]
`;

describe("a container node", () => {
  let stack: Stack;
  let stopSharing;

  async function serves(args: object, runtime: string) {
    stack.program(`
      const cluster = new LocalCluster("made", ${JSON.stringify({ name: "made", ...args })});
      new Addon("web", { cluster, objs: ${JSON.stringify(webServer())} });
      export const kubeconfig = cluster.kubeconfig;
    `);
    await stack.up();
    const cluster = await LiveCluster.of(stack);
    const reported = async () =>
      (await cluster.get("/api/v1/nodes")).items[0].status.nodeInfo.containerRuntimeVersion.split(":")[0];
    await eventually(runtime, reported);
    expect(await cluster.fetchInPod("http://web")).to.equal("hello");
  }
  const placeOfContainerd = () => onNode(NODE, "readlink /proc/$(pgrep -x containerd)/exe");

  before(async () => {
    stack = await Stack.create("node-image");
    stack.write("shared/note", "");
    stopSharing = await shareFolder(realpathSync(stack.directory));
    if (isInLab()) await dockerCli(["build", "--quiet", "--tag", READY, "-"], STAND_IN);
  });
  after(async () => {
    await stack?.dispose();
    await stopSharing?.();
  });

  it("is made from a ready image", async () => {
    await serves({ nodeImage: READY }, "containerd");
    expect(await placeOfContainerd()).to.equal("/usr/local/bin/containerd");
  });

  it("moves to the default image, with its data", async () => {
    await serves({}, "containerd");
    expect(await placeOfContainerd()).to.equal("/usr/local/lib/localcluster/containerd/containerd");
  });

  it("takes Docker as its runtime", async function () {
    needReleases(this);
    await serves(WITH_DOCKER, "docker");
  });

  it("gets Docker's packages again when its container is recreated", async function () {
    needReleases(this);
    const container = () => dockerCli(["inspect", "--format={{.Id}}", NODE]);
    const before = await container();
    await serves({ ...WITH_DOCKER, nodeDefaults: { mounts: MOUNTS } }, "docker");
    expect(await container()).not.to.equal(before);
  });

  it("takes CRI-O as its runtime", async function () {
    needReleases(this);
    // For their libraries, which a CRI-O that is built by hand may lack.
    if (isInLab())
      await dockerCli(["exec", NODE, "/usr/local/lib/localcluster/install-packages", PACKAGES, "conmon", "crun"]);
    await serves({ containerRuntime: "cri-o", nodeDefaults: { mounts: MOUNTS } }, "cri-o");
  });

  it("is destroyed", async () => {
    await stack.destroy();
    expect(await onEngine("made")).to.deep.equal(NOTHING);
  });
});
