// One machine behind a virtual address, whose runtime changes under a living cluster.
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { expect } from "chai";
import { archiveOf } from "../../provider/engine/base/archive.js";
import { imageArchive } from "../../provider/engine/sources/image-archive.js";
import { ImagePuller } from "../../provider/engine/sources/registry.js";
import { ownBuilds, REGISTRY } from "../lab/layout.js";
import { quietOperation } from "../support/operation.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { install, loginOf, needReleases, tracesOn, useGuests } from "./guests.js";
import { busybox, LiveCluster, webServer } from "./live-cluster.js";

const VIRTUAL_IP = "10.0.2.100";

describe("the runtimes", () => {
  const guests = useGuests("bare", { address: "10.0.2.3", memory: "3G" });
  let stack: Stack;
  let cluster: LiveCluster;
  let untouched;

  async function become(args = {}) {
    const all = {
      name: "r",
      controlPlanes: [{ ssh: loginOf(guests[0]) }],
      apiServer: { virtualIp: VIRTUAL_IP },
      images: ["./own.tar"],
      ...args,
    };
    stack.program(`export const { kubeconfig } = new LocalCluster("r", ${JSON.stringify(all)});`);
    await stack.up();
    cluster = await LiveCluster.of(stack);
  }

  /** A loaded image reaches by name a pod whose image was pulled through a mirror. */
  async function runsPodsOn(runtime: RegExp) {
    const reported = async () =>
      runtime.test((await cluster.get("/api/v1/nodes")).items[0].status.nodeInfo.containerRuntimeVersion);
    await eventually(true, reported);
    const script = "until timeout 5 wget -qO- http://web 2>/dev/null; do sleep 1; done";
    expect(
      await cluster.inPod("", { containers: [{ ...busybox(script), image: "own:1", imagePullPolicy: "Never" }] }),
    ).to.equal("hello");
  }

  before(async () => {
    stack = await Stack.create("runtimes");
    const image = await new ImagePuller("amd64", quietOperation({ env: process.env })).pull({
      registry: `http://${REGISTRY}`,
      repository: "library/busybox",
      tag: "latest",
    });
    await pipeline(
      archiveOf(imageArchive([["docker.io/library/own:1", image]])),
      createWriteStream(join(stack.directory, "own.tar")),
    );
    // For their libraries, which a CRI-O that is built by hand may lack.
    if (ownBuilds()) await install(guests[0], "conmon crun");
    untouched = await tracesOn(guests[0]);
  });
  after(() => stack?.remove());

  it("begin with containerd, alone", async () => {
    await become({ kubernetes: false });
    expect(await guests[0].ssh("systemctl is-active localcluster-runtime; pgrep kubelet; true")).to.equal("active\n");
    expect(await guests[0].ssh("/usr/local/lib/localcluster/images")).to.include("docker.io/library/own:1");
  });

  it("gain Kubernetes in place", async () => {
    await become();
    expect(cluster.kubeconfig).to.include(`https://${VIRTUAL_IP}:6443`);
    const [deployment, service] = webServer();
    await cluster.post("/apis/apps/v1/namespaces/default/deployments", deployment);
    await cluster.post("/api/v1/namespaces/default/services", service);
    await runsPodsOn(/^containerd:..v?2\./);
  });

  it("change to CRI-O", async function () {
    needReleases(this);
    await become({ containerRuntime: "cri-o" });
    await runsPodsOn(/^cri-o:..1\.34/);
  });

  it("change to Docker", async function () {
    needReleases(this);
    await become({ containerRuntime: "docker", runtimeOptions: { version: "0.4.3" } });
    await runsPodsOn(/^docker:/);
    expect(await guests[0].ssh("pgrep -l 'crio|conmon'; true")).to.equal("");
  });

  it("change to containerd with another cgroup driver and socket", async () => {
    await become({ runtimeOptions: { cgroupDriver: "cgroupfs", socket: "/run/other.sock" } });
    await runsPodsOn(/^containerd:..v?2\./);
    expect(await guests[0].ssh("pgrep -l docker; ls -d /run/other.sock /sys/fs/cgroup/kubepods")).to.equal(
      "/run/other.sock\n/sys/fs/cgroup/kubepods\n",
    );
  });

  it("lose Kubernetes, stop, and get both back with the data", async () => {
    await become({ kubernetes: false });
    expect(await guests[0].ssh("pgrep -l 'kube|etcd'; systemctl is-active localcluster-runtime")).to.equal("active\n");
    await become({ kubernetes: false, state: "stopped" });
    expect(await guests[0].ssh("pgrep -l 'kube|etcd|containerd'; true")).to.equal("");
    await become();
    await runsPodsOn(/^containerd:..v?2\./);
  });

  it("leave nothing behind", async () => {
    await stack.destroy();
    expect(await guests[0].ssh("find /{etc,var/lib}/{containers,crio,docker} 2>/dev/null; true")).to.equal("");
    expect(await tracesOn(guests[0])).to.deep.equal(untouched);
  });
});
