// Two bare guests on different links. The second is reached through the first.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { hostContract } from "../engine/transport/contract.js";
import { startRelay } from "../engine/transport/ssh/relay.js";
import { askLab } from "../lab/control.js";
import { isInLab, MIRROR, runFile } from "../lab/layout.js";
import { localcluster } from "../support/command-line.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { hostOf, install, loginOf, tracesOn, useGuests } from "./guests.js";
import { LiveCluster, webServer } from "./live-cluster.js";

const [WITH_DATA, BLANK, NOISE] = ["with-data", "blank", "noise"].map((name) => runFile(`${name}.raw`));
const DISKS = [
  { device: "/dev/ubdb", nodePath: "/mnt/my data" },
  { device: "/dev/ubdc", nodePath: "/var/lib/etcd" },
];
const on = (node: string) => ({ nodeSelector: { "kubernetes.io/hostname": `m-${node}` } });

describe("a cluster of SSH machines", () => {
  before(() => {
    if (!isInLab()) return;
    const folder = mkdtempSync(join(tmpdir(), "disk-"));
    writeFileSync(join(folder, "word"), "precious");
    for (const file of [WITH_DATA, BLANK, NOISE]) writeFileSync(file, file === NOISE ? "x".repeat(4096) : "");
    execFileSync("truncate", ["--size=1G", WITH_DATA, BLANK, NOISE]);
    execFileSync("mke2fs", ["-q", "-t", "ext4", "-d", folder, WITH_DATA]);
    rmSync(folder, { recursive: true });
  });
  const guests = useGuests(
    "bare",
    { address: "10.0.2.3", moreDisks: [WITH_DATA, BLANK, NOISE] },
    { address: "10.0.3.4" },
  );
  let stack: Stack;
  let cluster: LiveCluster;
  let untouched;
  let balancer;

  const first = (fields = {}) => ({ name: "a", ssh: loginOf(guests[0]), disks: DISKS, ...fields });
  const second = () => ({
    ssh: { ...loginOf(guests[1]), privateKey: readFileSync(guests[1].key, "utf8"), proxy: loginOf(guests[0]) },
  });
  function program(args = {}, node: object | false = second()) {
    const all = { name: "m", controlPlanes: [first()], scheduleOnControlPlanes: true, ...args };
    stack.program(`
      const cluster = new LocalCluster("m", ${JSON.stringify(all)});
      ${node ? `new ClusterNode("b", { cluster, ...${JSON.stringify(node)} });` : ""}
      export const kubeconfig = cluster.kubeconfig;
    `);
  }
  async function podsMeet(service = {}) {
    cluster = await LiveCluster.of(stack);
    const [deployment, objects] = webServer(on("b"), service);
    await cluster.post("/apis/apps/v1/namespaces/default/deployments", deployment);
    await cluster.post("/api/v1/namespaces/default/services", objects);
    expect(await cluster.fetchInPod("http://web", on("a"))).to.equal("hello");
  }

  before(async () => {
    stack = await Stack.create("machines");
    await guests[0].ssh(`mkdir -p /etc/cni/net.d && echo '{}' >/etc/cni/net.d/00-stray.conf
      dd if=/dev/zero of=/swap bs=1M count=16 status=none && chmod 600 /swap && mkswap -q /swap && swapon /swap`);
    await install(guests[1], "iptables");
    await guests[1].ssh(`for rule in '-i lo' '-p tcp --dport 22' '-m conntrack --ctstate ESTABLISHED'; do iptables -A INPUT $rule -j ACCEPT; done
      iptables -P INPUT DROP; iptables -P FORWARD DROP`);
    untouched = await Promise.all(guests.map(tracesOn));
  });
  after(() => {
    balancer?.stop();
    stack?.remove();
  });

  it("names the faults of all machines, and changes none", async () => {
    const disks = [{ device: "/dev/ubdd", nodePath: "/mnt/x" }];
    program({ controlPlanes: [first({ disks })], workers: [{ ...second(), address: "10.9.9.9" }] }, false);
    const output = await stack.failing("up", "--yes", "--skip-preview");
    expect(output).to.include("disks: /dev/ubdd on m-a is not blank").and.include("has no address 10.9.9.9");
    expect(await Promise.all(guests.map(tracesOn))).to.deep.equal(untouched);
  });

  it("is made of one, and joined by the other through a jump host", async () => {
    program({ addons: { "load-balancer": { addresses: "10.0.2.200-10.0.2.201" } } });
    await stack.up();
    await podsMeet({ type: "LoadBalancer" });
    expect(await cluster.nodeNames()).to.deep.equal(["m-a", "m-b"]);
    expect(await guests[0].ssh("ip route show proto 201")).to.include("dev lc-vxlan");
  });

  it("gives a LoadBalancer an address from the pool", () =>
    eventually("hello\n", async () =>
      (await fetch("http://10.0.2.200", { signal: AbortSignal.timeout(5000) })).text(),
    ));

  it("mounts a disk with its data, and formats a blank one", async () => {
    expect(await guests[0].ssh("cat '/mnt/my data/word'")).to.equal("precious");
    expect(await guests[0].ssh("findmnt --noheadings --output SOURCE --target /var/lib/etcd/member")).to.equal(
      "/dev/ubdc\n",
    );
  });

  it("has no swap and no stray network, and a rule between pods and the metadata address", async () => {
    expect(await guests[0].ssh("swapon --show; ls /etc/cni/net.d")).to.equal("10-localcluster.conflist\n");
    const rules = await guests[1].ssh("iptables -S FORWARD; iptables -S LOCALCLUSTER-FORWARD");
    expect(rules).to.match(/-P FORWARD DROP.*-j LOCALCLUSTER-FORWARD.*-d 169\.254\.169\.254\/32 -j REJECT.*-j ACCEPT/s);
  });

  it("previews no change, and keeps the key out of the state and off the machines", async () => {
    await stack.pulumi("preview", "--refresh", "--expect-no-changes");
    const line = readFileSync(guests[1].key, "utf8").split("\n")[4];
    expect(await stack.state()).not.to.include(line);
    expect(await guests[0].ssh("cat /var/lib/localcluster/machine/*"))
      .to.include("sealed")
      .and.not.include(line);
  });

  it("keeps its nodes when their machines are reached in another way, and in the first way again", async () => {
    const uids = async () => (await cluster.get("/api/v1/nodes")).items.map(({ metadata }) => metadata.uid);
    const before = await uids();
    const relay = await startRelay(22, { to: guests[0].address });
    const ssh = { ...loginOf(guests[0]), host: "127.0.0.1", port: relay.port };
    const addons = { "load-balancer": { addresses: "10.0.2.200-10.0.2.201" } };
    try {
      program({ addons, controlPlanes: [first({ ssh })] }, { ssh: { ...second().ssh, proxy: ssh } });
      expect(await stack.changes()).to.deep.equal({ "LocalCluster m": "update", "ClusterNode b": "update" });
      await stack.up();
    } finally {
      relay.stop();
    }
    program({ addons });
    await stack.up();
    expect(await uids()).to.deep.equal(before);
  });

  it("leaves a socket to the machine's own program, and keeps its runtime", async () => {
    const socket = "/var/run/systemd/journal/stdout";
    const marks = () => guests[0].ssh(`stat --format=%i ${socket}; cat /var/lib/localcluster/record/equipment`);
    const before = await marks();
    program({ runtimeOptions: { socket } });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include(
      `runtimeOptions.socket: a program of m-a listens at ${socket}`,
    );
    expect(await marks()).to.equal(before);
  });

  it("gives the API server's own complaint, though the machine's name is not the node's", async () => {
    program({ extraArgs: { apiServer: { "max-request-inflight": 9 } } });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.include("unknown flag: --max-request-inflight");
  });

  describe("through sudo", () => {
    let host;
    hostContract(() => (host ??= hostOf(guests[0])), { endsCancelled: true });
  });

  it("refuses its machine to another cluster", async () => {
    const other = await Stack.create("other");
    other.program(`new LocalCluster("x", { controlPlanes: [{ ssh: ${JSON.stringify(loginOf(guests[1]))} }] });`);
    expect(await other.failing("up", "--yes", "--skip-preview")).to.include('is m-b, in another cluster ("m")');
    await other.dispose();
  });

  it("refuses a machine whose host key has changed since it was pinned", async () => {
    const swap =
      "cd /etc/ssh && mv ssh_host_ed25519_key k && mv other ssh_host_ed25519_key && mv k other && systemctl restart ssh";
    await guests[1].ssh(
      `ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/other && rm /etc/ssh/ssh_host_ed25519_key.pub && ${swap}`,
    );
    program({}, { ...second(), labels: { a: "b" } });
    expect(await stack.failing("up", "--yes", "--skip-preview")).to.match(/host key.*SHA256:/is);
    await guests[1].ssh(swap);
  });

  it("comes back by itself after a power cut, with its disks", async () => {
    await guests[0].ssh("echo '/swap none swap sw' >>/etc/fstab; sync");
    await guests[0].cutPower();
    await guests[0].boot();
    await eventually(["m-a", "m-b"], () => cluster.nodeNames(), undefined, 300);
    expect(await cluster.fetchInPod("http://web", on("a"))).to.equal("hello");
    expect(await guests[0].ssh("cat '/mnt/my data/word'; swapon --show")).to.equal("precious");
  });

  it("is destroyed down to what the machines had before, and what their owner has put there since", async () => {
    await guests[0].ssh("mkdir -p /var/lib/docker/volumes && echo theirs >/var/lib/docker/volumes/data");
    await stack.destroy();
    expect(await guests[0].ssh("cat /var/lib/docker/volumes/data")).to.equal("theirs\n");
    expect(await Promise.all(guests.map(tracesOn))).to.deep.equal(untouched);
    expect(await guests[0].ssh("mount /dev/ubdb /mnt && cat /mnt/word && umount /mnt")).to.equal("precious");
  });

  const secondTime = () => ({
    controlPlanes: [first({ firewall: false })],
    apiServer: { endpoint: `${MIRROR}:${balancer.port}` },
    sources: { bundle: "all.bundle" },
  });

  it("is made a second time on the same machines, from a bundle with the mirror stopped", async () => {
    balancer = await startRelay(6443, { from: MIRROR, to: guests[0].address });
    program({ workers: [{ name: "b", ...second() }], ...secondTime() }, false);
    const made = await localcluster(["bundle", "--image", "busybox"], { cwd: stack.directory, env: stack.env });
    expect(made.code, made.stderr).to.equal(0);
    stack.env.LOCALCLUSTER_CACHE = join(stack.directory, "empty-cache");
    await askLab("mirror", "off");
    try {
      await stack.up();
      await podsMeet();
    } finally {
      await askLab("mirror", "on");
    }
  });

  it("is reached through the user's own load balancer, and leaves alone a firewall that it is told to", async () => {
    const server = `https://${secondTime().apiServer.endpoint}`;
    expect(cluster.kubeconfig).to.include(server);
    expect(await guests[1].ssh("cat /etc/kubernetes/kubelet.conf")).to.include(server);
    const chains = await Promise.all(guests.map((guest) => guest.ssh("iptables -S")));
    expect(chains.map((rules) => rules.includes("LOCALCLUSTER-FORWARD"))).to.deep.equal([false, true]);
  });

  it("lets go of a machine that is gone for good", async () => {
    await guests[1].cutPower();
    program(secondTime(), false);
    expect(await stack.up()).to.include("m-b is left as it is");
    expect(await cluster.nodeNames()).to.deep.equal(["m-a"]);
    await stack.destroy();
    expect(await tracesOn(guests[0])).to.deep.equal(untouched[0]);
  });
});
