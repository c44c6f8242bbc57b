// Clusters that the released package made, under today's.
import { rmSync } from "node:fs";
import { expect } from "chai";
import { sha256Of } from "../../provider/engine/base/fingerprint.js";
import { filesFor, nodeFilesVersion } from "../../provider/engine/node/node-files.js";
import { PATHS } from "../../provider/engine/node/paths.js";
import { root } from "../../scripts/run.js";
import { localcluster } from "../support/command-line.js";
import { buildReleased } from "../support/released.js";
import { Stack } from "../support/stack.js";
import { loginOf, useGuests } from "./guests.js";
import { LiveCluster, NOTHING, onEngine, webServer } from "./live-cluster.js";
import { onNode } from "./machine.js";

const NAME = "e2e-released";
const pidOf = (units: string) => `systemctl show --property=MainPID --value ${units}`;

let released: string;
let stack: Stack;
let cluster: LiveCluster;

function program(args: object) {
  stack.program(`
    const cluster = new LocalCluster("dev", ${JSON.stringify({ name: NAME, ...args })});
    new Addon("web", { cluster, objs: ${JSON.stringify(webServer())} });
    export const kubeconfig = cluster.kubeconfig;
  `);
}

async function makeWithRelease(args: object) {
  stack = await Stack.create("released");
  stack.link(released);
  program(args);
  await stack.up();
  cluster = await LiveCluster.of(stack);
  stack.link(root);
}

async function expectUpdateInPlace(kind: "container" | "machine", shell: (script: string) => Promise<string>) {
  const running = async () => {
    const { items } = await cluster.get("/api/v1/pods");
    const containers = items.flatMap(({ status }) => status.containerStatuses.map(({ containerID }) => containerID));
    return [containers, await shell(pidOf("kubelet localcluster-runtime"))];
  };
  const files = filesFor(kind);
  const digests = async () => (await shell(`sha256sum ${files.map(({ path }) => path).join(" ")} || true`)).trim();
  const expected = files.map(({ path, content }) => `${sha256Of(content as string)}  ${path}`).join("\n");
  const [before, agent] = [await running(), await shell(pidOf("localcluster-agent"))];
  expect(await digests()).not.to.equal(expected);

  expect(await stack.changes()).to.deep.equal({
    "StackIdentity addons": "create",
    "AddonIdentity web": "create",
    "LocalCluster dev": "update",
  });
  await stack.up();
  expect(await digests()).to.equal(expected);
  expect((await shell(`cat ${PATHS.filesVersion}`)).trim()).to.equal(nodeFilesVersion(kind));
  expect(await shell(pidOf("localcluster-agent"))).not.to.equal(agent);
  expect(await running()).to.deep.equal(before);
  expect(await cluster.get("/apis/storage.k8s.io/v1/storageclasses/standard")).to.include({
    allowVolumeExpansion: true,
  });
  expect(await cluster.fetchInPod("http://web")).to.equal("hello");
  await stack.pulumi("preview", "--refresh", "--expect-no-changes");
}

describe("a cluster that the released package made", () => {
  before(async function () {
    released = await buildReleased(this);
  });
  after(() => released && rmSync(released, { recursive: true }));

  describe("of containers", () => {
    before(() => makeWithRelease({}));
    after(() => stack.dispose());

    const shell = (script: string) => onNode(`${NAME}-control-plane-1`, script);

    it("is started by today's command, with the scripts that it has", async () => {
      for (const verb of ["stop", "start"]) {
        const { code, stderr } = await localcluster([verb, NAME], { cwd: stack.directory });
        expect(code, stderr).to.equal(0);
      }
      expect(await cluster.fetchInPod("http://web")).to.equal("hello");
    });

    it("gets today's scripts and agent, and keeps its pods", () => expectUpdateInPlace("container", shell));

    it("restarts a server only for its own change, and gives it today's defaults then", async () => {
      const others = () =>
        shell(`pgrep -f '^(kube-controller|etcd)'; ${pidOf("kubelet localcluster-runtime localcluster-agent")}`);
      const apiServer = () => shell("pgrep -af ^kube-apiserver");
      const before = [await others(), await apiServer()];
      program({ extraArgs: { scheduler: { v: 2 } } });
      await stack.up();
      expect([await others(), await apiServer()]).to.deep.equal(before);
      program({ extraArgs: { scheduler: { v: 2 }, apiServer: { v: 2 } } });
      await stack.up();
      expect(await apiServer()).to.include("--shutdown-watch-termination-grace-period");
      expect(await others()).to.equal(before[0]);
    });

    it("keeps its containerd in a new container, and with other settings", async () => {
      const runtimeOptions = { config: { debug: { level: "warn" } } };
      program({ runtimeOptions, nodeDefaults: { mounts: ["/etc/hosts:/mounted:ro"] } });
      await stack.up();
      expect(await shell("ls /mounted; readlink /proc/$(pgrep -x containerd)/exe")).to.equal(
        "/mounted\n/usr/bin/containerd",
      );
      expect(await cluster.fetchInPod("http://web")).to.equal("hello");
    });

    it("then grows, stops, starts and is destroyed", async () => {
      const grown = { workers: 1, scheduleOnControlPlanes: true };
      for (const state of ["running", "stopped", "running"]) {
        program({ ...grown, state });
        await stack.up();
      }
      expect((await stack.outputs()).kubeconfig).to.equal(cluster.kubeconfig);
      const nodeSelector = { "kubernetes.io/hostname": `${NAME}-worker-1` };
      expect(await cluster.fetchInPod("http://web", { nodeSelector })).to.equal("hello");
      const { items } = await cluster.get("/api/v1/nodes");
      const majors = items.map(({ status }) => /\d/.exec(status.nodeInfo.containerRuntimeVersion)[0]);
      expect(majors, "containerd on the old node, and on the new").to.deep.equal(["1", "2"]);
      await stack.destroy();
      expect(await onEngine(NAME)).to.deep.equal(NOTHING);
    });
  });

  describe("on a machine", () => {
    const guests = useGuests("bare", { address: "10.0.2.3" });
    before(() => makeWithRelease({ controlPlanes: [{ ssh: loginOf(guests[0]) }] }));
    after(() => stack.remove());

    it("gets today's scripts, agent and firewall rules, and keeps its pods", async () => {
      await expectUpdateInPlace("machine", (script) => guests[0].ssh(script));
      expect(await guests[0].ssh("iptables-save -t mangle")).to.match(/-A LOCALCLUSTER.*-j DROP/);
    });
  });
});
