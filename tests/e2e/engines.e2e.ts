// Engines as people have them. The lab's own is set up otherwise for this suite.
import { expect } from "chai";
import { startCluster } from "../../provider/testing.js";
import { root } from "../../scripts/run.js";
import { askLab } from "../lab/control.js";
import { isInLab, MIRROR, REGISTRY } from "../lab/layout.js";
import { sourcesFile } from "../lab/mirror.js";
import { serveDns } from "../support/dns-server.js";
import { EARLIER_VERSIONS } from "../support/programs.js";
import { needLab } from "./guests.js";
import { busybox, LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";
import { dockerCli, onNode, pullBusybox, shareFolder } from "./machine.js";

const CHANGED = ["/etc/docker/daemon.json", "/etc/resolv.conf"];
const DAEMON = { "insecure-registries": [REGISTRY], features: { "containerd-snapshotter": true }, mtu: 1380 };
const RECORDS = { "outside.example": "192.0.2.1", "wiki.plain.test": "192.0.2.2" };
/** What the mirror's images have left of their base layer. */
const LAYERS = ["find /base | sort | xargs", "/base /base/emptied /base/kept"];

async function rebootAfter(script: string) {
  await askLab("shell", script);
  await askLab("engine", "off");
  await askLab("engine", "on");
}

/** With the image that the engine has pulled, and with one that came in the node's image. */
async function expectWholeImages(cluster: LiveCluster, node: string) {
  const [script, expected] = LAYERS;
  const container = { ...busybox(script), image: "pulled:1", imagePullPolicy: "Never" };
  expect(await cluster.inPod("", { containers: [container] })).to.equal(expected);
  const seeded = "cd /proc/$(pgrep -x coredns)/root && find base | sort | sed 's|^|/|' | xargs";
  expect(await onNode(node, seeded)).to.equal(expected);
}

describe("an engine with containerd's image store", () => {
  let dns;
  before(async function () {
    needLab(this);
    dns = await serveDns((name) => (name.endsWith(".wild.test") ? "192.0.2.66" : RECORDS[name]), MIRROR, 53);
    await rebootAfter(`for file in ${CHANGED.join(" ")}; do cp $file $file.before; done
      echo '${JSON.stringify(DAEMON)}' >/etc/docker/daemon.json; echo search wild.test plain.test >>/etc/resolv.conf`);
    await askLab("shell", "sysctl net.ipv4.conf.all.arp_ignore=2 net.ipv4.conf.default.arp_ignore=2");
    expect(await dockerCli(["info"])).to.include("io.containerd.snapshotter");
    await pullBusybox();
    await dockerCli(["tag", "busybox", "pulled:1"]);
  });
  after(async () => {
    dns?.close();
    if (isInLab()) await rebootAfter(`for file in ${CHANGED.join(" ")}; do mv $file.before $file; done`);
  });

  describe("on a VPN, with a strict ARP setting and a wildcard in its search domains", () => {
    let [started, cluster] = [];
    before(async () => {
      started = await startCluster({ images: ["pulled:1"] });
      cluster = await LiveCluster.at(started.kubeconfig);
    });
    after(() => started?.destroy());

    it("loads the node's platform of a pulled image", () =>
      expectWholeImages(cluster, `${started.name}-control-plane-1`));

    it("gives pods a network, with the engine's MTU", async () => {
      await started.apply({ objs: webServer() });
      expect(await cluster.inPod("wget -qO- http://web; cat /sys/class/net/eth0/mtu")).to.equal("hello\n1380");
    });

    it("lets pods resolve outside names, and short names in the other domain", async () => {
      // Nothing answers there, and the shell reports the end of wget on its own stderr.
      const addressOf = (name: string) =>
        `(timeout 5 wget -O- http://${name}; :) 2>&1 | grep -o '192[.0-9]*' | head -1`;
      expect(await cluster.inPod(["outside.example", "wiki"].map(addressOf).join(";"))).to.equal(
        "192.0.2.1\n192.0.2.2",
      );
    });
  });

  describe("for a job in a container that shares its socket", () => {
    it("makes a cluster that the job reaches", async () => {
      const bases = await dockerCli(["images", "--format={{.Repository}}:{{.Tag}}", "localcluster/base"]);
      const [image] = bases.split("\n");
      const unshare = await shareFolder(root);
      await dockerCli(["network", "create", "job"]);
      const mounts = ["--volume=/run/docker.sock:/var/run/docker.sock", `--volume=${root}:/package:ro`];
      await dockerCli(["run", "--detach", "--name=job", "--network=job", ...mounts, "--entrypoint=sleep", image, "1d"]);
      try {
        await dockerCli(["cp", sourcesFile, "job:/sources.yaml"]);
        const inJob = (script: string) => onNode("job", `export LOCALCLUSTER_SOURCES=/sources.yaml; cd; ${script}`);
        const command = "node /package/provider/cli/localcluster.js";
        await inJob(`${command} up --name job`);
        expect(await inJob("curl --silent --insecure $(grep -o 'https://.*' .kube/config)/readyz")).to.equal("ok");
        expect(await dockerCli(["port", "job-gateway"])).not.to.include("0.0.0.0");
        await inJob(`${command} delete job`);
        expect(await onEngine("job")).to.deep.equal(NOTHING);
      } finally {
        await dockerCli(["rm", "--force", "job"]);
        await dockerCli(["network", "rm", "job"]);
        await unshare();
      }
    });
  });

  describe("whose volumes cannot hold an overlay, as on ZFS", () => {
    it("runs pods", async () => {
      const [volumes, parts] = ["/var/lib/docker/volumes", "/var/tmp/overlay"];
      await askLab(
        "shell",
        `mkdir -p ${parts}/upper ${parts}/work
      mount -t overlay -o lowerdir=${volumes},upperdir=${parts}/upper,workdir=${parts}/work overlay ${volumes}`,
      );
      // Another version, since the engine has a node image from before.
      const started = await startCluster({ kubernetesVersion: EARLIER_VERSIONS.at(-1), images: ["pulled:1"] });
      try {
        const [cluster, node] = [await LiveCluster.at(started.kubeconfig), `${started.name}-control-plane-1`];
        expect(await onNode(node, "/usr/local/lib/localcluster/runtime snapshotter")).to.equal("native");
        await expectWholeImages(cluster, node);
        await started.apply({ objs: webServer() });
      } finally {
        await started.destroy();
      }
    });
  });
});
