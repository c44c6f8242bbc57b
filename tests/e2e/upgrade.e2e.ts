import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { createAuthority, issueClient } from "../../provider/engine/node/kubeadm/certificates.js";
import { localcluster } from "../support/command-line.js";
import { companyAuthority } from "../support/openssl.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { busybox, LiveCluster, webServer } from "./live-cluster.js";
import { dockerCli } from "./machine.js";

const NAME = "e2e-upgrade";
const [FIRST, EXTRA] = [`${NAME}-control-plane-1`, `${NAME}-extra`];
const SHOP = "/api/v1/namespaces/shop";
const SYSTEM = "/api/v1/namespaces/kube-system";
const briefly = () => AbortSignal.timeout(30_000);

describe("a cluster that is upgraded, reconfigured and restored", () => {
  let [stack, cluster, uids] = [];
  // Each test adds to what the earlier ones asked for.
  const args = {
    name: NAME,
    kubernetesVersion: "1.32",
    scheduleOnControlPlanes: true,
    security: { encryptSecrets: true, certificateAuthority: { cert: "ca.pem", key: "ca.pem" } },
    // 1.33 no longer knows this gate.
    featureGates: { AppArmor: true },
  };

  function program(more = {}, node = 'new ClusterNode("extra", { cluster });') {
    stack.program(`
      const cluster = new LocalCluster("dev", ${JSON.stringify({ ...args, ...more })});
      ${node}
      export const { kubeconfig, kubernetesVersion } = cluster;
    `);
  }
  function up(more = {}) {
    program(Object.assign(args, more));
    return stack.up();
  }
  const snapshot = (...words: string[]) => localcluster(["snapshot", ...words], { cwd: stack.directory });
  async function onVolume(script: string, podFields = {}) {
    const containers = [{ ...busybox(script), volumeMounts: [{ name: "data", mountPath: "/data" }] }];
    return cluster.inPod("", {
      containers,
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      ...podFields,
    });
  }
  const uidsAt = async (...paths: string[]) =>
    (await Promise.all(paths.map((path) => cluster.get(path)))).flatMap(({ items }) =>
      items.map(({ metadata }) => metadata.uid),
    );
  const ofUser = () =>
    uidsAt(
      "/api/v1/namespaces",
      `${SHOP}/configmaps`,
      `${SHOP}/secrets`,
      "/api/v1/services",
      "/apis/apps/v1/deployments",
      "/api/v1/persistentvolumeclaims",
    );
  const ofMachines = () => uidsAt("/api/v1/nodes", "/api/v1/persistentvolumes");
  const kubeletVersions = async () =>
    (await cluster.get("/api/v1/nodes")).items.map(({ status }) => status.nodeInfo.kubeletVersion.slice(0, 5));
  async function expectData() {
    expect(await ofUser()).to.deep.equal(uids.ofUser);
    expect((await cluster.get(`${SHOP}/secrets/login`)).data.word).to.equal(btoa("hunter"));
    expect(await onVolume("cat /data/file")).to.equal("kept");
    expect(await cluster.fetchInPod("http://web")).to.equal("hello");
  }

  before(async () => {
    stack = await Stack.create("upgrade");
    const { cert, key } = companyAuthority().chain;
    stack.write("ca.pem", cert + key);
    await up();
    cluster = await LiveCluster.of(stack);
    await cluster.post("/api/v1/namespaces", { metadata: { name: "shop" } });
    await cluster.post(`${SHOP}/secrets`, { metadata: { name: "login" }, stringData: { word: "hunter" } });
    const [deployment, service] = webServer();
    await cluster.post("/apis/apps/v1/namespaces/default/deployments", deployment);
    await cluster.post("/api/v1/namespaces/default/services", service);
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await cluster.post("/api/v1/namespaces/default/persistentvolumeclaims", { metadata: { name: "data" }, spec });
    await onVolume("echo kept >/data/file", { nodeSelector: { "kubernetes.io/hostname": EXTRA } });
    uids = { ofUser: await ofUser(), ofMachines: await ofMachines() };
  });
  after(() => stack.dispose());

  it("previews the hops, the components that restart and their images", async () => {
    program({ kubernetesVersion: "1.34" });
    const { output: preview } = await stack.start("preview", "--diff").finished;
    expect(preview)
      .to.match(/upgraded: 1\.32\.\d+ → 1\.33\.\d+ → 1\.34\.\d+/)
      .and.include("These will restart");
    expect(preview).to.match(/kube-apiserver:v1\.32\.\d+" => ".*kube-apiserver:v1\.34/);
    expect(await stack.changes()).to.deep.equal({
      "ClusterVersion dev": "update",
      "LocalCluster dev": "update",
      "ClusterNode extra": "update",
    });
  });

  it("upgrades nothing when a version on the way does not know a feature gate", async () => {
    program({ kubernetesVersion: "1.34" });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.match(
      /featureGates: Kubernetes 1\.33.*AppArmor.*Nothing was upgraded/,
    );
    expect((await cluster.get("/version")).minor).to.equal("32");
  });

  it("goes from 1.32 to 1.34, though the CLI is killed midway, with every UID and the volume's data", async () => {
    program(Object.assign(args, { kubernetesVersion: "1.34", featureGates: {} }));
    const { child, seen, finished } = stack.start("up", "--yes", "--skip-preview");
    const isRolling = async () => seen.output.includes("configuring the control plane") || child.exitCode !== null;
    await eventually(true, isRolling, () => seen.output, 900);
    await eventually(
      "33",
      async () => (await cluster.get("/version")).minor,
      () => seen.output,
      900,
    );
    expect(child.kill("SIGKILL"), seen.output).to.equal(true);
    await finished;
    await stack.pulumi("cancel", "--yes");
    await stack.up();

    expect(await kubeletVersions()).to.deep.equal(["v1.34", "v1.34"]);
    const { items } = await cluster.get(`${SYSTEM}/pods`);
    const images = items
      .flatMap(({ status }) => status.containerStatuses.map(({ image }) => image))
      .filter((image) => image.includes("/kube-"));
    expect(images.map((image) => image.replace(/.*:(v1\.\d+).*/, "$1"))).to.deep.equal(Array(5).fill("v1.34"));
    expect((await cluster.get(`${SYSTEM}/configmaps/kubeadm-config`)).data.ClusterConfiguration).to.include(
      "kubernetesVersion: v1.34",
    );
    expect((await stack.outputs()).kubeconfig).to.equal(cluster.kubeconfig);
    expect(await ofMachines()).to.deep.equal(uids.ofMachines);
    await expectData();
    await stack.pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes");
    await stack.pulumi("preview", "--expect-no-changes");
  }).timeout(2_400_000);

  it("refuses a downgrade at preview", async () => {
    program({ kubernetesVersion: "1.33", upgrade: { force: true } });
    expect(await stack.failing("preview")).to.match(/kubernetesVersion: 1\.34\.\d+ cannot be downgraded/);
  });

  it("has the new version on a node whose container is made again", async () => {
    await dockerCli(["rm", "--force", EXTRA]);
    program();
    await stack.up("--refresh");
    expect(await dockerCli(["exec", EXTRA, "sh", "-c", "readlink /proc/$(pgrep -x kubelet)/exe"])).to.include("/1.34.");
  });

  it("refuses anonymous requests to a kubelet", async () => {
    expect(await dockerCli(["exec", EXTRA, "curl", "--silent", "--insecure", "https://localhost:10250/pods"])).to.equal(
      "Unauthorized",
    );
  });

  it("fails on a misspelt API server flag with the server's own complaint, and still serves", async () => {
    program({ extraArgs: { apiServer: { "max-request-inflight": 9 } } });
    const { output: preview } = await stack.start("preview", "--diff").finished;
    expect(preview)
      .to.include("These will restart, one at a time: kube-apiserver.")
      .and.match(/\+ max-request-inflight *: "9"/);
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include("unknown flag: --max-request-inflight");
    expect(await ofUser()).to.deep.equal(uids.ofUser);
  });

  it("lets a watch go on where it was after the API server's restart, with no gap in the API's Service", async () => {
    const path = "/apis/discovery.k8s.io/v1/endpointslices?labelSelector=kubernetes.io/service-name=kubernetes";
    const { items, metadata } = await cluster.get(path);
    expect(items.map((slice) => slice.metadata.name)).to.deep.equal(["kubernetes"]);
    await up({ extraArgs: { apiServer: { "event-ttl": "2h" } } });

    const watch = `${path}&watch=1&timeoutSeconds=3&resourceVersion=${metadata.resourceVersion}`;
    const events = (await cluster.api.send("GET", watch, { signal: briefly() })).trim().split("\n");
    const served = new Set(["kubernetes"]);
    for (const { type, object } of events.map((line) => JSON.parse(line))) {
      expect(type, object.message).not.to.equal("ERROR");
      if (type !== "DELETED" && object.endpoints?.length) served.add(object.metadata.name);
      else served.delete(object.metadata.name);
      expect([...served], "the slices with an endpoint").not.to.be.empty;
    }
    expect([...served]).to.deep.equal(["kubernetes"]);
    expect(events).not.to.be.empty;
  });

  it("takes back a kube-proxy that does not start", async () => {
    program({ kubeadmConfigPatches: [{ kind: "KubeProxyConfiguration", featureGates: { NoSuchGate: true } }] });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.match(
      /kube-proxy runs as it did before.*NoSuchGate/s,
    );
    expect((await cluster.get(`${SYSTEM}/configmaps/kube-proxy`)).data["config.conf"]).not.to.include("NoSuchGate");
  });

  it("changes a feature gate, the kubelets' flags and fields, etcd's image and kube-proxy's mode", async () => {
    const etcdImage = async () => (await cluster.get(`${SYSTEM}/pods/etcd-${FIRST}`)).spec.containers[0].image;
    const image = (await etcdImage()).replace(/.*:/, "example.test/mine:");
    await dockerCli(["exec", FIRST, "ctr", "--namespace=k8s.io", "images", "tag", await etcdImage(), image]);
    await up({
      featureGates: { MutatingAdmissionPolicy: false },
      etcd: { image, quota: "1Gi" },
      networking: { kubeProxyMode: "nftables" },
      extraArgs: { kubelet: { "max-pods": 55 }, kubeProxy: { v: 2 } },
      kubeadmConfigPatches: ["kind: KubeletConfiguration\nevictionHard: {memory.available: 77Mi}"],
    });
    expect(await etcdImage()).to.equal(image);
    const { kubeletconfig } = await cluster.get(`/api/v1/nodes/${EXTRA}/proxy/configz`);
    expect([
      kubeletconfig.maxPods,
      kubeletconfig.evictionHard["memory.available"],
      kubeletconfig.featureGates,
    ]).to.deep.equal([55, "77Mi", args.featureGates]);
    expect(await dockerCli(["exec", EXTRA, "curl", "--silent", "http://localhost:10249/proxyMode"])).to.equal(
      "nftables",
    );
    const { data } = await cluster.get(`${SYSTEM}/configmaps/kube-proxy`);
    expect(`${data["config.conf"]}${await dockerCli(["exec", EXTRA, "pgrep", "-af", "kube-proxy"])}`).to.match(
      /--v=2|verbosity: 2/,
    );
    expect(await cluster.fetchInPod("http://web", { nodeName: EXTRA })).to.equal("hello");
  });

  it("renews a kubelet's certificate that has expired", async () => {
    const script = `cd /var/lib/kubelet/pki && rm kubelet-client-current.pem && cat >kubelet-client-current.pem`;
    const { cert, key } = await issueClient(
      await createAuthority(),
      "expired",
      "system:nodes",
      new Date(Date.now() - 1000),
    );
    await dockerCli(["exec", "--interactive", EXTRA, "sh", "-c", script], cert + key);
    expect(await stack.up("--refresh")).to.match(/certificates of e2e-upgrade-extra are valid only until .*: kubelet/);
    expect(await cluster.inPod("echo alive", { nodeName: EXTRA })).to.equal("alive");
  });

  it("refuses a damaged snapshot, and brings a deleted namespace and a volume's data back from a sound one", async () => {
    expect((await snapshot("save", "-c", NAME, "--volumes", "a.snapshot")).stdout).to.equal("a.snapshot\n");
    expect(JSON.parse((await snapshot("list", "--json")).stdout)[0]).to.include({ cluster: NAME, volumes: true });
    await onVolume("echo lost >/data/file");
    await cluster.api.remove(SHOP, briefly());
    await eventually(undefined, () => cluster.api.find(SHOP, briefly()));

    stack.write("cut.snapshot", readFileSync(join(stack.directory, "a.snapshot")).subarray(0, -100));
    const refused = await snapshot("restore", "cut.snapshot");
    expect([refused.code, refused.stderr.includes("is damaged")]).to.deep.equal([1, true]);
    const restored = await snapshot("restore", "a.snapshot");
    expect(restored.code, restored.stderr).to.equal(0);
    await expectData();
    expect(await ofMachines()).to.deep.equal(uids.ofMachines);
  });

  it("starts a new cluster from the same file, under another name and with one node", async () => {
    await stack.destroy();
    program({ name: "e2e-restored", restoreFrom: "a.snapshot", security: {}, etcd: {} }, "");
    await stack.up();
    cluster = await LiveCluster.of(stack);
    expect(await cluster.nodeNames()).to.deep.equal(["e2e-restored-control-plane-1"]);
    await expectData();
    await stack.pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes");
  });
});
