import { join } from "node:path";
import { expect } from "chai";
import { isLost } from "../../provider/engine/cluster/identity.js";
import { findEngine } from "../../provider/engine/drivers/docker/engine.js";
import { gpuDevices } from "../../provider/engine/drivers/docker/node-container.js";
import { LABELS } from "../../provider/engine/drivers/docker/owned.js";
import { ContainerShells } from "../../provider/engine/transport/container-shells.js";
import { hostContract } from "../engine/transport/contract.js";
import { followContainers } from "../lab/containers.js";
import { askLab } from "../lab/control.js";
import { runFile } from "../lab/layout.js";
import { localcluster } from "../support/command-line.js";
import { quietOperation } from "../support/operation.js";
import { PASSWORD } from "../support/proxy-network.js";
import { Stack } from "../support/stack.js";
import { eventually } from "../support/waiting.js";
import { useGuests } from "./guests.js";
import { LiveCluster, webServer } from "./live-cluster.js";
import { browse } from "./machine.js";
import { behindProxy } from "./proxy.js";

const SOCKET = runFile("podman.sock");
const env = { CONTAINER_HOST: `unix://${SOCKET}` };

describe("the podman driver", () => {
  const guests = useGuests("podman", { address: "10.0.2.3", memory: "3G" });
  let stack: Stack;
  let docker;

  async function reach(socket: string) {
    docker = await guests[0].reachEngine(SOCKET, socket);
    await followContainers(guests[0], docker);
  }
  function program(args: object) {
    stack.program(`
      const cluster = new LocalCluster("p", ${JSON.stringify({ name: "p", driver: "podman", ports: ["18080:80"], ...args })});
      new Addon("web", { cluster, objs: ${JSON.stringify(webServer({}, { type: "LoadBalancer" }))} });
      export const kubeconfig = cluster.kubeconfig;
    `);
  }
  async function serves() {
    expect(await (await LiveCluster.of(stack)).fetchInPod("http://web")).to.equal("hello");
    await eventually("hello", () => browse("http://localhost:18080"));
  }
  async function leavesNothing() {
    await stack.destroy();
    expect(await docker.listContainers({ all: true })).to.deep.equal([]);
    expect((await docker.listVolumes()).Volumes).to.deep.equal([]);
    expect((await docker.listNetworks()).map(({ Name }) => Name).join()).not.to.include("localcluster");
  }

  describe("as root, behind a proxy with a private authority", () => {
    let network;
    let host;
    before(async function () {
      network = await behindProxy(this);
      stack = await Stack.create("podman", { ...env, LOCALCLUSTER_CACHE: runFile("downloads/podman") });
      await guests[0].ssh("systemctl start podman.socket");
      await reach("/run/podman/podman.sock");
      host = new ContainerShells(await findEngine(env, "podman"), "p-control-plane-1");
    });
    after(async () => {
      await network?.close();
      stack?.remove();
    });

    it("makes a cluster, all of whose downloads and pulls go through the proxy", async () => {
      program(network.args);
      const output = await stack.up();
      await serves();
      expect(network.passed).to.include("CONNECT downloads.test:443");
      const metadata = await guests[0].ssh("podman inspect $(podman ps -q) $(podman images -q); ps axww");
      expect(output + metadata + (await stack.state())).not.to.include(PASSWORD);
      const inImage =
        "podman run --rm --entrypoint ls $(podman images -q --filter reference=base) -A /etc/localcluster";
      expect(await guests[0].ssh(inImage)).to.equal("");
      await stack.pulumi("preview", "--refresh", "--expect-no-changes");
    });

    it("knows the engine by an id that stays, and by the cluster's data when the id is another", async () => {
      const { record } = await findEngine(env, "podman");
      expect((await findEngine(env, "podman")).record).to.deep.equal(record);
      const { Labels } = await docker
        .getContainer("p-control-plane-1")
        .inspect()
        .then(({ Config }) => Config);
      const lost = (clusterId: string) =>
        isLost({ clusterId, driver: "podman", engine: { ...record, id: "another" } }, quietOperation({ env }));
      expect(await lost(Labels[LABELS.clusterId])).to.equal(false);
      expect(await lost("elsewhere").catch(String)).to.include("LOCALCLUSTER_LOST=elsewhere");
    });

    it("hands a container the GPU that a CDI file describes", async () => {
      const devices = [{ name: "0", containerEdits: { env: ["GPU=zero"] } }];
      const described = JSON.stringify({ cdiVersion: "0.5.0", kind: "nvidia.com/gpu", devices });
      await guests[0].ssh(`mkdir -p /etc/cdi && echo '${described}' >/etc/cdi/nvidia.json`);
      const container = await docker.createContainer({
        Image: (await docker.getContainer("p-control-plane-1").inspect()).Image,
        Entrypoint: ["sh", "-c", 'test "$GPU" = zero'],
        HostConfig: { Privileged: true, NetworkMode: "none", ...gpuDevices(["0"], true) },
      });
      try {
        await container.start();
        expect((await container.wait()).StatusCode).to.equal(0);
      } finally {
        await container.remove({ force: true, v: true });
      }
    });

    hostContract(() => host);

    describe("afterwards", () => {
      it("limits it, stops it and starts it", async () => {
        program({ ...network.args, nodeDefaults: { memory: "2Gi" }, state: "stopped" });
        await stack.up();
        expect(await docker.listContainers()).to.deep.equal([]);
        program({ ...network.args, nodeDefaults: { memory: "2Gi" } });
        await stack.up();
        await serves();
        expect(await guests[0].ssh("podman exec p-control-plane-1 cat /sys/fs/cgroup/memory.max")).to.equal(
          `${2 ** 31}\n`,
        );
      });

      it("destroys it", leavesNothing);
    });
  });

  describe("rootless, from a bundle with the mirror stopped", () => {
    const delegate = async (controllers: string) => {
      await guests[0].ssh(`mkdir -p /etc/systemd/system/user@.service.d && loginctl enable-linger admin
        printf '[Service]\\nDelegate=\\nDelegate=${controllers}\\n' >/etc/systemd/system/user@.service.d/test.conf
        systemctl daemon-reload && systemctl restart user@1000 && systemctl --user --machine admin@ start podman.socket`);
      await reach("/run/user/1000/podman/podman.sock");
    };
    before(async () => {
      stack = await Stack.create("rootless", env);
      program({ sources: { bundle: "all.bundle", baseImage: "debian:trixie-slim" } });
      const made = await localcluster(["bundle"], { cwd: stack.directory, env: stack.env });
      expect(made.code, made.stderr).to.equal(0);
      stack.env.LOCALCLUSTER_CACHE = join(stack.directory, "empty-cache");
      await askLab("mirror", "off");
    });
    after(async () => {
      await askLab("mirror", "on");
      stack?.remove();
    });

    it("says what it lacks", async () => {
      await delegate("memory");
      expect(await stack.failing("up", "--yes", "--skip-preview")).to.match(
        /may not use the cgroup controller.*Delegate=yes/s,
      );
    });

    it("makes a cluster", async () => {
      await delegate("yes");
      await stack.up();
      await serves();
    });

    it("destroys it", leavesNothing);
  });
});
