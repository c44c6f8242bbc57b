import { connect } from "node:tls";
import { expect } from "chai";
import { askLab } from "../lab/control.js";
import { isInLab } from "../lab/layout.js";
import { skip } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { busybox, docker, isOfNode, LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";
import { dockerCli } from "./machine.js";

const NAME = "e2e-nodes";
const FIRST = `${NAME}-control-plane-1`;
const DATA = "/api/v1/namespaces/default/configmaps";

describe("a dual-stack cluster that changes in place", () => {
  let stack: Stack;
  let cluster: LiveCluster;
  let dataUid: string;

  function program(args = {}, more = "") {
    const all = { name: NAME, ...args, networking: { ipFamily: "dual", ...args.networking } };
    stack.program(`
      const cluster = new LocalCluster("dev", ${JSON.stringify(all)});
      new Addon("web", { cluster, objs: ${JSON.stringify(webServer({}, { ipFamilyPolicy: "RequireDualStack" }))} });
      ${more}
      export const kubeconfig = cluster.kubeconfig;
    `);
  }
  async function up(args = {}, more = "") {
    program(args, more);
    await stack.up();
  }
  async function expectSameCluster() {
    expect((await stack.outputs()).kubeconfig).to.equal(cluster.kubeconfig);
    expect((await cluster.get(`${DATA}/data`)).metadata.uid).to.equal(dataUid);
    expect(await cluster.fetchInPod("http://web")).to.equal("hello");
  }
  const container = async (name: string) => (await docker()).getContainer(`${NAME}-${name}`);
  const stateOf = async (name: string) => (await (await container(name)).inspect()).State.Status;
  const node = (name: string) => cluster.get(`/api/v1/nodes/${NAME}-${name}`);

  before(async () => {
    stack = await Stack.create("nodes");
    await up();
    cluster = await LiveCluster.of(stack);
    dataUid = (await cluster.post(DATA, { metadata: { name: "data" } })).metadata.uid;
  });
  after(() => stack.dispose());

  // It comes first: half a minute after a pull, the kernel has written the image out anyway.
  it("returns by itself after the power is cut, with the image that it has just pulled", async function () {
    if (!isInLab()) skip(this, "only the lab's power is ours to cut");
    await askLab("cut-power");
    await eventually(dataUid, async () => (await cluster.get(`${DATA}/data`)).metadata.uid, undefined, 400);
    await expectSameCluster();
    // A kubelet that is stopped while it starts a container fails that pod.
    expect(await dockerCli(["exec", FIRST, "journalctl", "--boot", "--unit=kubelet"])).not.to.include(
      "Stopping kubelet",
    );
  });

  it("answers for a Service on both families", async () => {
    const [ipv4, ipv6] = (await cluster.get("/api/v1/namespaces/default/services/web")).spec.clusterIPs;
    expect(await cluster.fetchInPod(`http://${ipv4}`)).to.equal("hello");
    expect(await cluster.fetchInPod(`http://[${ipv6}]`)).to.equal("hello");
  });

  it("routes a request through `ingress`, and removes the addon again", async () => {
    await up({ addons: ["ingress", "storage"] });
    program({ addons: ["storage", "ingress", "ingress"] });
    await stack.pulumi("preview", "--expect-no-changes");
    const paths = [{ path: "/", pathType: "Prefix", backend: { service: { name: "web", port: { number: 80 } } } }];
    await cluster.post("/apis/networking.k8s.io/v1/namespaces/default/ingresses", {
      metadata: { name: "web" },
      spec: { rules: [{ host: "app.localhost", http: { paths } }] },
    });
    const [{ address }] = (await node("control-plane-1")).status.addresses;
    expect(await cluster.fetchInPod(`http://${address}`, {}, "--header 'Host: app.localhost'")).to.equal("hello");

    await up();
    const { items } = await cluster.get("/api/v1/namespaces");
    expect(items.map(({ metadata }) => metadata.name)).not.to.include("traefik");
  });

  it("changes the certificate's names, CoreDNS, and who sees a pod's own address", async () => {
    await up({
      apiServer: { certSANs: ["api.example.com"] },
      networking: { logDnsQueries: true, nonMasqueradeCidrs: ["192.0.2.0/24"] },
    });
    const rules = () => dockerCli(["exec", FIRST, "iptables", "--table=nat", "--list-rules"]);
    await eventually(true, async () => (await rules()).includes("-d 192.0.2.0/24 -j RETURN"));
    const { hostname: host, port } = new URL(/server: (.*)/.exec(cluster.kubeconfig)[1]);
    const names = await new Promise((resolve) => {
      const socket = connect({ host, port: Number(port), rejectUnauthorized: false }, () => {
        resolve(socket.getPeerCertificate().subjectaltname);
        socket.destroy();
      });
    });
    expect(names).to.include("DNS:api.example.com");
    const pods = "/api/v1/namespaces/kube-system/pods";
    const { items } = await cluster.get(`${pods}?labelSelector=k8s-app%3Dkube-dns`);
    const { metadata, status } = items.find(({ metadata }) => !metadata.deletionTimestamp);
    // The Service may still lead to the old pod, which answers while it ends.
    await cluster.inPod(`nslookup -type=a web.default.svc.cluster.local ${status.podIP}`);
    const log = await cluster.api.send("GET", `${pods}/${metadata.name}/log`, { signal: AbortSignal.timeout(30_000) });
    expect(log).to.include("web.default.svc.cluster.local");
  });

  const tuned = {
    name: "a",
    labels: { "node-role.kubernetes.io/batch": "", pool: "batch" },
    taints: ["dedicated=batch:NoSchedule"],
    cpus: 0.5,
    memory: "1Gi",
    kubelet: { maxPods: 42 },
    sysctls: { "net.core.somaxconn": 777 },
    staticPods: [{ metadata: { name: "idle" }, spec: { containers: [busybox("sleep 3600")] } }],
  };
  const somaxconn = () =>
    cluster.inPod("cat /proc/sys/net/core/somaxconn", { nodeName: `${NAME}-a`, hostNetwork: true });
  const staticPodNames = async () =>
    (await cluster.get("/api/v1/namespaces/default/pods")).items.flatMap(({ metadata: { name } }) =>
      name.startsWith("idle") ? [name] : [],
    );

  it("grows to two workers, each with its settings over the defaults", async () => {
    await up({ workers: [tuned, { name: "b" }], nodeDefaults: { labels: { pool: "general" } } });
    const [a, b, first] = await Promise.all(["a", "b", "control-plane-1"].map(node));
    expect(a.metadata.labels).to.include(tuned.labels);
    expect(b.metadata.labels).to.include({ pool: "general" });
    expect(a.spec.taints).to.deep.include({ key: "dedicated", value: "batch", effect: "NoSchedule" });
    expect(first.spec.taints).to.deep.equal([{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }]);
    expect(a.status.allocatable).to.include({ cpu: "500m", memory: "1Gi", pods: "42" });
    expect(await somaxconn()).to.equal("777");
    await eventually([`idle-${NAME}-a`], staticPodNames);
    await expectSameCluster();
  });

  it("takes settings back in place, in any order of the list, and leaves others' labels alone", async () => {
    const { Id } = await (await container("a")).inspect();
    const theirs = { metadata: { labels: { theirs: "yes" } } };
    await cluster.api.merge(`/api/v1/nodes/${NAME}-a`, theirs, AbortSignal.timeout(30_000));
    await up({ workers: [{ name: "b" }, { name: "a", kubelet: { maxPods: 50 } }] });

    await eventually("50", async () => (await node("a")).status.allocatable.pods);
    const { metadata, spec } = await node("a");
    expect(metadata.labels)
      .to.include({ theirs: "yes" })
      .and.not.have.any.keys("pool", "node-role.kubernetes.io/batch");
    expect(spec.taints ?? []).to.deep.equal([]);
    expect(await somaxconn()).not.to.equal("777");
    await eventually([], staticPodNames);
    expect((await (await container("a")).inspect()).Id).to.equal(Id);
  });

  it("reports a deleted worker container, and mends it with `up --refresh`", async () => {
    const { uid } = (await node("b")).metadata;
    await (await container("b")).remove({ force: true });
    expect(await stack.up("--refresh")).to.include(`${NAME}-b has lost its container`);
    expect((await node("b")).metadata.uid).to.equal(uid);
    expect(await cluster.fetchInPod("http://web", { nodeName: `${NAME}-b` })).to.equal("hello");
  });

  it("reports a deleted load balancer, and repairs it with `up --refresh`", async () => {
    await (await container("gateway")).remove({ force: true });
    expect(await stack.up("--refresh")).to.include("the API's load balancer has lost its container");
    await expectSameCluster();
  });

  it("refuses to remove a worker that holds a bound volume", async () => {
    const size = { storage: "1Mi" };
    const shared = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
    const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: [`${NAME}-b`] }];
    const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
    const volume = { ...shared, capacity: size, local: { path: "/var/tmp" }, nodeAffinity };
    await cluster.post("/api/v1/persistentvolumes", { metadata: { name: "kept" }, spec: volume });
    const claim = { metadata: { name: "kept" }, spec: { ...shared, resources: { requests: size } } };
    await cluster.post("/api/v1/namespaces/default/persistentvolumeclaims", claim);
    await eventually("Bound", async () => (await cluster.get("/api/v1/persistentvolumes/kept")).status.phase);

    program();
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include(`${NAME}-b holds the data of the claim`);
    expect(await cluster.nodeNames()).to.have.length(3);
  });

  it("shrinks to no workers, with the same data and kubeconfig", async () => {
    await up({ allowDataLoss: true });
    expect(await cluster.nodeNames()).to.deep.equal([FIRST]);
    expect((await onEngine(NAME)).volumes.filter(isOfNode)).to.have.length(1);
    await expectSameCluster();
  });

  for (const [state, status] of Object.entries({ stopped: "exited", paused: "paused" })) {
    it(`returns with its data after \`${state}\`, and is previewed and refreshed meanwhile`, async () => {
      await up({ state });
      expect([await stateOf("control-plane-1"), await stateOf("gateway")]).to.deep.equal([status, status]);
      await stack.pulumi("refresh", "--yes", "--skip-preview", "--expect-no-changes");
      await stack.pulumi("preview", "--expect-no-changes");
      await up();
      await expectSameCluster();
    });
  }

  it("reports containers that were stopped by hand, and starts the same ones again", async () => {
    const { Id } = await (await container("control-plane-1")).inspect();
    await dockerCli(["stop", FIRST, `${NAME}-gateway`]);
    expect(await stack.pulumi("refresh", "--yes", "--skip-preview")).to.include(`${FIRST} is stopped`);
    await stack.up();
    expect((await (await container("control-plane-1")).inspect()).Id).to.equal(Id);
    await expectSameCluster();
  });

  it("joins two ClusterNodes in one `up`, and is destroyed with them while it is stopped", async () => {
    const nodes = 'new ClusterNode("x", { cluster }); new ClusterNode("y", { cluster });';
    await up({}, nodes);
    expect(await cluster.nodeNames()).to.deep.equal([FIRST, `${NAME}-x`, `${NAME}-y`]);
    await up({ state: "stopped" }, nodes);
    expect(await stateOf("y")).to.equal("exited");
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
  });
});
