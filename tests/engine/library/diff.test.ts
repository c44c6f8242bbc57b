// Why an update is due, or is refused.
import { mkdirSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { contentHashOf } from "../../../provider/engine/cluster/diff.js";
import { clusters, InputError, nodes } from "../../../provider/engine/index.js";
import { nodeFilesVersion } from "../../../provider/engine/node/node-files.js";
import { sampleIdentity } from "../../support/identity.js";
import { quietOperation } from "../../support/operation.js";
import { scratchFolder } from "../../support/scratch.js";
import { useMachine } from "../transport/ssh/machine.js";

const machines = { api: { host: "127.0.0.1", port: 6443 }, hostKeys: {}, first: [] };
const inputsFor = (driver: string, args: object) => ({
  args,
  identity: sampleIdentity({ driver, ...(["ssh", "local"].includes(driver) && { machines }) } as never),
  version: "1.34.3",
});

const upToDate = (driver: string) => ({ nodeFiles: nodeFilesVersion(driver === "docker" ? "container" : "machine") });

async function updatesCluster(driver: string, args: object, fields = {}, operation = quietOperation()) {
  const inputs = inputsFor(driver, args);
  const state = { ...inputs, contentHash: await contentHashOf(inputs), ...fields };
  const { replaces, edited, reasons } = await clusters.diff(state, inputs, operation);
  expect([replaces, edited]).to.deep.equal([[], false]);
  return reasons.length > 0;
}

describe("a cluster that an earlier release made", () => {
  const controlPlanes = [{ ssh: "127.0.0.1:9" }];

  it("has its running nodes updated once", async () => {
    expect(await updatesCluster("ssh", { controlPlanes })).to.equal(true);
    expect(await updatesCluster("ssh", { controlPlanes, state: "stopped" })).to.equal(false);
    for (const driver of ["local", "qemu", "docker"]) {
      expect(await updatesCluster(driver, { driver })).to.equal(true);
      expect(await updatesCluster(driver, { driver }, upToDate(driver))).to.equal(false);
    }
  });

  it("gets the new release's addons only while it runs", async () => {
    for (const power of ["running", "paused", "stopped"]) {
      const inputs = inputsFor("docker", { state: power });
      const { edited } = await clusters.diff({ ...inputs, contentHash: "earlier" }, inputs, quietOperation());
      expect(edited, power).to.equal(power === "running");
    }
  });

  it("needs no update of a ClusterNode, whose host the cluster's own update reaches", async () => {
    const ssh = "127.0.0.2:9";
    for (const [args, cluster] of [
      [{ ssh }, inputsFor("ssh", { controlPlanes })],
      [{ ssh }, inputsFor("ssh", { controlPlanes, state: "stopped" })],
      [{}, inputsFor("docker", {})],
    ]) {
      const node = { args, cluster, defaultName: "b", owner: "b" };
      expect(await nodes.diff(node, node, quietOperation())).to.deep.equal({
        replaces: [],
        edited: false,
        reasons: [],
      });
    }
  });
});

describe("a cluster's version", () => {
  it("is never lowered, and the refusal names the argument that asks for it", async () => {
    const state = inputsFor("docker", {});
    for (const args of [{ kubernetesVersion: "1.33.4" }, { nodeImage: "kindest/node:v1.33.4" }]) {
      const { message } = await clusters
        .diff(state, { ...state, args, version: "1.33.4" }, quietOperation())
        .catch((e) => e);
      expect(message).to.include(`${Object.keys(args)}: 1.34.3 cannot be downgraded to 1.33.4`);
    }
  });
});

describe("a cluster's update", () => {
  const scratch = scratchFolder();

  it("refuses, before it changes anything, what only a new cluster can follow", async () => {
    const host = `unix://${scratch.path}/docker.sock`;
    const operation = quietOperation({ env: { DOCKER_HOST: host, CONTAINER_HOST: host } });
    const state = inputsFor("docker", {});
    const refusals = [
      [{ args: { name: "other" } }, "name: cannot change in an update"],
      [{ args: { networking: { dnsDomain: "other.local" } } }, "networking.dnsDomain: cannot change in an update"],
      [{ identity: { ...state.identity, clusterId: "other" } }, "identity: cannot change in an update"],
      [{ version: "1.33.4" }, "1.34.3 cannot be downgraded to 1.33.4"],
    ];
    for (const [edit, message] of refusals) {
      const error = await clusters.update(state, { ...state, ...edit }, operation).catch((e) => e);
      expect(error).to.be.instanceOf(InputError);
      expect(error.message).to.include(message);
    }
  });
});

describe("a cluster whose user logs in through sudo", () => {
  const machine = useMachine();

  it("is updated when the login's address is not the one that was let in", async () => {
    mkdirSync(machine.path("etc/localcluster"));
    writeFileSync(machine.path("etc/localcluster/machine"), "FIREWALL=on\n");
    const args = { controlPlanes: [{ ssh: machine.access({ user: "deploy" }) }] };
    // With the API at ::1, only the login can tell of 127.0.0.1.
    const identity = {
      ...inputsFor("ssh", args).identity,
      machines: { ...machines, api: { host: "::1", port: 6443 } },
    };
    const operation = quietOperation({ env: { HOME: machine.home() } });
    const updates = (...logins: string[]) => {
      writeFileSync(machine.path("etc/localcluster/firewall.json"), `${JSON.stringify({ logins })}\n`);
      return updatesCluster("ssh", args, { identity, ...upToDate("ssh") }, operation);
    };
    expect(await updates("::1", "198.51.100.7")).to.equal(true);
    expect(await updates("::1", "127.0.0.1")).to.equal(false);
  });
});
