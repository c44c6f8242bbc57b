// What `diff` says of machines' firewalls, when the program is the same.

import { mkdirSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { fingerprint } from "../../provider/engine/base/fingerprint.js";
import { nodeFilesVersion } from "../../provider/engine/node/node-files.js";
import { addonsOf } from "../../provider/resources/providers/cluster-addons.js";
import { provider as nodes } from "../../provider/resources/providers/cluster-node.js";
import { firewallOutputs } from "../../provider/resources/providers/firewall.js";
import { provider as clusters } from "../../provider/resources/providers/local-cluster.js";
import { useMachine } from "../engine/transport/ssh/machine.js";
import { sampleIdentity } from "../support/identity.js";
import { quietOperation } from "../support/operation.js";

const machines = { api: { host: "127.0.0.1", port: 6443 }, hostKeys: {}, first: [] };
const inputsFor = (driver: string) => ({
  __identity: sampleIdentity({ driver, ...(["ssh", "local"].includes(driver) && { machines }) } as never),
  __exactVersion: "1.34.3",
});

const upToDate = (driver: string) => ({ __nodeFiles: nodeFilesVersion(driver === "docker" ? "container" : "machine") });

async function updatesCluster(driver: string, args: object, outputs = {}, operation = quietOperation()) {
  const inputs = inputsFor(driver);
  const __findings = fingerprint([await addonsOf(inputs), ...new Array(4)]);
  const state = { ...inputs, __args: args, __findings, ...outputs };
  const { changes, replaces } = await clusters.diff(operation, "id", state, { ...inputs, ...args });
  expect(replaces).to.equal(undefined);
  return changes;
}

describe("a stack from before firewalls named their sources", () => {
  const controlPlanes = [{ ssh: "127.0.0.1:9" }];

  it("has its running nodes updated once", async () => {
    expect(await updatesCluster("ssh", { controlPlanes })).to.equal(true);
    expect(await updatesCluster("ssh", { controlPlanes, state: "stopped" })).to.equal(false);
    for (const driver of ["local", "qemu", "docker"]) {
      expect(await updatesCluster(driver, { driver })).to.equal(true);
      expect(await updatesCluster(driver, { driver }, upToDate(driver))).to.equal(false);
    }
  });

  it("has its ClusterNodes on machines updated likewise", async () => {
    async function updatesNode(driver: string, state?: string, outputs = {}) {
      const [own, __cluster] = driver === "ssh" ? [{ ssh: "127.0.0.2:9" }, { controlPlanes }] : [{}, {}];
      const __inputs = { ...inputsFor(driver), ...own, name: "b", fromCluster: {}, __cluster };
      const news = { ...__inputs, __cluster: { ...__cluster, state } };
      return (await nodes.diff(quietOperation(), "id", { __inputs, ...outputs }, news)).changes;
    }
    expect(await updatesNode("ssh")).to.equal(true);
    expect(await updatesNode("ssh", "stopped")).to.equal(false);
    expect(await updatesNode("ssh", "running", firewallOutputs(inputsFor("ssh")))).to.equal(false);
    expect(await updatesNode("docker")).to.equal(false);
  });
});

describe("a cluster whose user logs in through sudo", () => {
  const machine = useMachine();

  it("is updated when the login's address is not the one that was let in", async () => {
    mkdirSync(machine.path("etc/localcluster"));
    writeFileSync(machine.path("etc/localcluster/machine"), "FIREWALL=on\n");
    const args = { controlPlanes: [{ ssh: machine.access({ user: "deploy" }) }] };
    // With the API at ::1, only the login can tell of 127.0.0.1.
    const __identity = { ...inputsFor("ssh").__identity, machines: { ...machines, api: { host: "::1", port: 6443 } } };
    const operation = quietOperation({ env: { HOME: machine.home() } });
    const updates = (...logins: string[]) => {
      writeFileSync(machine.path("etc/localcluster/firewall.json"), `${JSON.stringify({ logins })}\n`);
      return updatesCluster("ssh", args, { __identity, ...upToDate("ssh") }, operation);
    };
    expect(await updates("::1", "198.51.100.7")).to.equal(true);
    expect(await updates("::1", "127.0.0.1")).to.equal(false);
  });
});
