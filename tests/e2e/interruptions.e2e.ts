import { execFileSync } from "node:child_process";
import { get } from "node:http";
import { join } from "node:path";
import { expect } from "chai";
import { interruptionScenarios } from "../ha/interruption-scenarios.js";
import { askLab } from "../lab/control.js";
import { FILES_PORT, isInLab, MIRROR } from "../lab/layout.js";
import { serveRoutes } from "../support/file-server.js";
import { skip } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { isOfNode, LiveCluster, NOTHING, onEngine } from "./live-cluster.js";
import { onNode } from "./machine.js";
import { realRig } from "./real-rig.js";

const NAME = "e2e-cut";
const UP = ["up", "--yes", "--skip-preview"];
const FILLING = "/var/lib/docker/filling";

/** The provider that this CLI has started. */
function providerOf(cli: number) {
  const rows = `${execFileSync("ps", ["-eww", "-o", "pid=,ppid=,args="])}`
    .split("\n")
    .map((row) => row.trim().split(/\s+/));
  const below = (pid: string) => rows.filter((row) => row[1] === pid).flatMap((row) => [row, ...below(row[0])]);
  return Number(below(`${cli}`).findLast((row) => row.join(" ").includes("dynamic-provider"))[0]);
}

/** The lab's release site, but the first download of kubeadm stalls, and that of the kubelet is cut. */
async function unreliableMirror() {
  const faults = { kubeadm: () => undefined, kubelet: (response) => response.destroy() };
  const relay = (request, response) =>
    get(`http://${MIRROR}:${FILES_PORT}/release${request.url}`, (answer) => {
      const name = request.url.split("/").at(-1);
      const fault = faults[name];
      delete faults[name];
      response.writeHead(answer.statusCode, answer.headers);
      if (!fault) return answer.pipe(response);
      answer.once("data", (chunk) => response.write(chunk, () => fault(response)) && answer.destroy());
    });
  return serveRoutes(new Proxy({}, { get: () => relay }));
}

describe("workers and their control plane, cut short at seeded points,", () =>
  interruptionScenarios(realRig, "workers"));

describe("a stack in trouble", () => {
  let stack: Stack;
  let rival: Stack;
  let mirror;
  let cluster: LiveCluster;

  const program = (workers: number) => `
    const cluster = new LocalCluster("c", ${JSON.stringify({ name: NAME, workers, timeoutSeconds: 120, sources: { releases: mirror?.url } })});
    export const kubeconfig = cluster.kubeconfig;
  `;

  /** Runs `fault` once an `up` has reported `status`, and waits for its end. */
  async function cut(status: string, fault: (child) => unknown) {
    const { child, seen, finished } = stack.start(...UP);
    const isThere = async () => seen.output.includes(status) || child.exitCode !== null;
    await eventually(true, isThere, () => seen.output, 600);
    expect(child.exitCode, seen.output).to.equal(null);
    await fault(child);
    await finished;
    if (child.signalCode) await stack.pulumi("cancel", "--yes");
  }

  async function expectNextUpToGive(workers: number) {
    await stack.up();
    const names = ["control-plane-1", "worker-1", "worker-2"].slice(0, workers + 1).map((name) => `${NAME}-${name}`);
    expect(await cluster.nodeNames()).to.deep.equal(names);
    expect((await onEngine(NAME)).volumes.filter(isOfNode)).to.have.length(names.length);
    expect(await cluster.inPod("echo well", { nodeName: names.at(-1) })).to.equal("well");
    await cluster.get("/api/v1/namespaces/default/configmaps/kept");
  }

  async function expectFullDiskToFail(...command: string[]) {
    await askLab("shell", `fallocate --length 1T ${FILLING} || true`);
    const output = await stack.failing(...command).finally(() => askLab("shell", `rm ${FILLING}`));
    expect(output).to.include("There is no space left on the engine's disk");
  }

  before(async () => {
    stack = await Stack.create("first");
    stack.env.LOCALCLUSTER_CACHE = join(stack.directory, "cache");
    rival = await Stack.create("second", { LOCALCLUSTER_CACHE: stack.env.LOCALCLUSTER_CACHE });
    if (isInLab()) mirror = await unreliableMirror();
  });
  after(async () => {
    mirror?.close();
    for (const each of [stack, rival]) await each.destroy();
    for (const each of [stack, rival]) each.remove();
  });

  it("wins or loses a name that another asks for at the same time, and the loser's destroy takes nothing", async () => {
    for (const each of [stack, rival]) each.program(program(0));
    const results = await Promise.all([stack, rival].map((each) => each.start(...UP).finished));
    if (results[0].code !== 0) [stack, rival] = [rival, stack];
    const failures = results.filter(({ code }) => code !== 0).map(({ output }) => output);
    expect(failures, failures.join("\n")).to.have.length(1);
    expect(failures[0]).to.include("that this resource does not own");
    await rival.destroy();
    cluster = await LiveCluster.of(stack);
    await cluster.post("/api/v1/namespaces/default/configmaps", { metadata: { name: "kept" } });
    expect(await cluster.inPod("echo well")).to.equal("well");
  });

  it("has outlasted a download that stalled, and one that was cut", function () {
    if (!mirror) skip(this, "only the lab has a mirror to spoil");
    expect(mirror.asked.filter((path) => /\/(kubeadm|kubelet)$/.test(path))).to.have.length(4);
  });

  it("finishes a join whose provider was killed", async () => {
    stack.program(program(1));
    await cut("joining", ({ pid }) => process.kill(providerOf(pid), "SIGKILL"));
    await expectNextUpToGive(1);
  });

  it("finishes a removal whose CLI was killed", async () => {
    stack.program(program(0));
    await cut("removing", (child) => child.kill("SIGKILL"));
    await expectNextUpToGive(0);
  });

  it("finishes a join during which the engine's machine restarted", async function () {
    if (!isInLab()) skip(this, "only the lab's engine is ours to restart");
    stack.program(program(1));
    await cut("joining", () => askLab("cut-power"));
    await expectNextUpToGive(1);
  });

  it("says that the engine's disk is full, and goes on once there is room", async function () {
    if (!isInLab()) skip(this, "only the lab's disk is ours to fill");
    stack.program(program(2));
    await expectFullDiskToFail(...UP);
    await expectNextUpToGive(2);
  });

  it("brings back an etcd that died under its API server, once there is room, and keeps the other pods", async function () {
    if (!isInLab()) skip(this, "only the lab's disk is ours to fill");
    const node = `${NAME}-control-plane-1`;
    const pidOf = (name: string) => onNode(node, `pgrep --exact ${name}`);
    const [runtime, dns] = [await pidOf("containerd"), await pidOf("coredns")];
    await onNode(node, "systemctl stop kubelet");
    await onNode(node, "pkill -KILL etcd");

    await expectFullDiskToFail(...UP, "--refresh");
    expect(await pidOf("containerd")).to.equal(runtime);
    await stack.pulumi(...UP, "--refresh");
    expect(await pidOf("coredns")).to.equal(dns);
    await expectNextUpToGive(2);
  });

  it("leaves nothing after a destroy that follows a killed one", async () => {
    const { child, finished } = stack.start("destroy", "--yes", "--skip-preview");
    await eventually(true, async () => (await onEngine(NAME)).containers.length < 4);
    const wasRunning = child.kill("SIGKILL");
    await finished;
    if (wasRunning) await stack.pulumi("cancel", "--yes");
    await stack.destroy();
    expect(await onEngine(NAME)).to.deep.equal(NOTHING);
  });
});
