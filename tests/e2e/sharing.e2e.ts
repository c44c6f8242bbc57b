// What pods share: claims among nodes, a network with the user's containers, and names.
import { join } from "node:path";
import { expect } from "chai";
import { localcluster } from "../support/command-line.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { busybox, LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";
import { dockerCli, onNode, pullBusybox, serveOnMachine } from "./machine.js";

const NAME = "e2e-sharing";
const [FIRST, EXTRA] = [`${NAME}-control-plane-1`, `${NAME}-extra`];
// It sorts before the cluster's own, so an older Docker gives it the default route.
const NETWORK = "a-shop_default";
const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";

describe("a cluster beside a Compose project", () => {
  let stack: Stack;
  let cluster: LiveCluster;

  function program(args = {}, hasNode = true) {
    const all = { name: NAME, networking: { network: NETWORK }, ...args };
    const web = webServer({}, { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] });
    stack.program(`
      const cluster = new LocalCluster("dev", ${JSON.stringify(all)});
      ${hasNode ? 'new ClusterNode("extra", { cluster });' : ""}
      new Addon("web", { cluster, objs: ${JSON.stringify(web)} });
      export const kubeconfig = cluster.kubeconfig;
    `);
  }
  function up(args = {}, hasNode = true) {
    program(args, hasNode);
    return stack.up();
  }
  const on = (node: string) => ({ nodeSelector: { "kubernetes.io/hostname": node } });
  const onVolume = (node: string, script: string) =>
    cluster.inPod("", {
      ...on(node),
      containers: [{ ...busybox(script), volumeMounts: [{ name: "data", mountPath: "/data" }] }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    });
  const kubelets = () => Promise.all([FIRST, EXTRA].map((node) => onNode(node, "pidof kubelet containerd")));
  const members = () => dockerCli(["network", "inspect", "--format={{range .Containers}}{{.Name}} {{end}}", NETWORK]);
  async function composeUp() {
    await dockerCli(["network", "create", NETWORK]);
    const script = "echo stock >/tmp/index.html; exec httpd -f -h /tmp";
    await dockerCli([
      "run",
      "--detach",
      "--name=shop-db",
      `--network=${NETWORK}`,
      "--network-alias=db",
      "busybox",
      "sh",
      "-c",
      script,
    ]);
  }
  async function composeDown() {
    await dockerCli(["rm", "--force", "shop-db"]);
    await dockerCli(["network", "rm", "--force", NETWORK]);
  }
  async function expectBothWays(node: string) {
    expect(await cluster.fetchInPod("http://db", on(node))).to.equal("stock");
    await eventually("hello", () =>
      dockerCli(["exec", "shop-db", "wget", "-T5", "-qO-", `http://${NAME}-nodes:30080`]),
    );
  }

  before(async () => {
    stack = await Stack.create("sharing");
    await pullBusybox();
    await composeUp();
    await up({ extraHosts: { "old.test": "192.0.2.7" } });
    cluster = await LiveCluster.of(stack);
  });
  after(async () => {
    await stack.dispose();
    await composeDown();
  });

  it("lets pods and the project's containers reach each other by name", () => expectBothWays(EXTRA));

  it("lets a pod bind a low port without root, and gives CoreDNS its file's capability", async () => {
    const script = "httpd -p 80 -h /tmp && cat /proc/sys/net/ipv4/ping_group_range | xargs";
    expect(await cluster.inPod(script, { securityContext: { runAsUser: 1000 } })).to.equal("0 2147483647");
    const status = await onNode(FIRST, "grep -E '^(Uid|CapEff)' /proc/$(pgrep -x coredns)/status");
    expect(status).to.match(/^Uid:\s+65532\s.*\nCapEff:\s+0+400$/);
  });

  it("changes the names that nodes and pods resolve, and restarts no node", async () => {
    expect(await onNode(EXTRA, "getent hosts old.test")).to.include("192.0.2.7");
    expect(await cluster.inPod("nslookup -type=a old.test.")).to.include("192.0.2.7");
    const [before, server] = [await kubelets(), await serveOnMachine("mine")];
    try {
      await up({ extraHosts: ["app.test=host-gateway"] });
      expect(
        await cluster.inPod(`wget -qO- http://app.test:${server.port}; ! nslookup -type=a old.test. | grep 192.0.2.7`),
      ).to.equal("mine");
      for (const node of [FIRST, EXTRA])
        expect(await onNode(node, `curl -s http://app.test:${server.port}; grep old.test /etc/hosts; true`)).to.equal(
          "mine",
        );
    } finally {
      await server.close();
    }
    expect(await kubelets()).to.deep.equal(before);
  });

  it("shares a ReadWriteMany claim among nodes, and expands it", async () => {
    const resources = (storage: string) => ({ requests: { storage } });
    await cluster.post(CLAIMS, {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteMany"], resources: resources("1Gi") },
    });
    await onVolume(EXTRA, "echo one >/data/file");
    await cluster.api.merge(`${CLAIMS}/data`, { spec: { resources: resources("5Gi") } }, AbortSignal.timeout(30_000));
    await eventually("5Gi", async () => (await cluster.get(`${CLAIMS}/data`)).status.capacity.storage);
    expect(await onVolume(FIRST, "cat /data/file")).to.equal("one");
  });

  it("has that claim's data in a snapshot", async () => {
    const file = join(stack.directory, "a.snapshot");
    async function snapshot(...words: string[]) {
      const { code, stderr } = await localcluster(["snapshot", ...words, "-c", NAME]);
      expect(code, stderr).to.equal(0);
    }
    await snapshot("save", file, "--volumes");
    await onVolume(FIRST, "echo two >/data/file; touch /data/later");
    await snapshot("restore", file);
    expect(await onVolume(EXTRA, "cat /data/file; ls /data")).to.equal("one\nfile");
  });

  it("keeps that data when the node that made it leaves, and will not be replaced over it", async () => {
    await up({ extraHosts: ["app.test=host-gateway"] }, false);
    expect(await onVolume(FIRST, "cat /data/file")).to.equal("one");
    program({ networking: { dnsDomain: "other.test" } }, false);
    expect(await stack.failing("preview")).to.include("The cluster holds the data of the claim default/data");
  });

  it("starts after the project's network was made anew, with its names", async () => {
    const args = { extraHosts: ["app.test=host-gateway"] };
    await up({ ...args, state: "stopped" }, false);
    await composeDown();
    await composeUp();
    await up(args, false);
    await expectBothWays(FIRST);
    expect(await onNode(FIRST, "grep -c app.test /etc/hosts")).to.equal("1");
    await stack.pulumi("preview", "--refresh", "--expect-no-changes");
  });

  it("stays where it is when the network does not exist, and leaves it in place", async () => {
    program({ networking: { network: "absent" } }, false);
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include(
      'networking.network: "absent" does not exist',
    );
    expect(await members()).to.include(FIRST);
    await up({ networking: {} }, false);
    expect(await members()).to.equal("shop-db");
    expect(await cluster.fetchInPod("http://web")).to.equal("hello");
  });

  it("joins in place, and leaves the network behind when it is destroyed", async () => {
    await up({ networking: { network: NETWORK, kubeProxyMode: "nftables" } }, false);
    await expectBothWays(FIRST);
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
    expect(await members()).to.equal("shop-db");
  });
});
