import dns from "node:dns/promises";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { mock } from "node:test";
import { expect } from "chai";
import { reserve } from "../../../../provider/engine/drivers/docker/reservation.js";
import { identities } from "../../../../provider/engine/index.js";
import { clusterSchema } from "../../../../provider/engine/spec/cluster.js";
import { parse } from "../../../../provider/engine/spec/validate.js";
import { quietOperation } from "../../../support/operation.js";
import { mockEngine } from "./mock-engine.js";

describe("reserving a cluster on an engine", () => {
  let engine;
  afterEach(() => engine.stop());
  const operation = () =>
    quietOperation({ env: { ...process.env, DOCKER_HOST: engine.host, CONTAINER_HOST: engine.host } });
  const reservation = () =>
    reserve({ clusterId: "1", name: "dev", owner: "me", machines: [], spec: parse(clusterSchema, {}) }, operation());

  for (const CgroupVersion of ["1", undefined]) {
    it(`refuses at once when its cgroup version is ${CgroupVersion}, with the fix`, async () => {
      engine = await mockEngine(() => ({ ID: "a", CgroupVersion }));
      expect(await reservation().catch(String)).to.match(/driver: .*cgroup v1.*unified_cgroup_hierarchy=1/);
      expect(engine.writes).to.deep.equal([]);
    });
  }

  it("refuses a replacement on cgroup v1 before the old cluster goes", async () => {
    engine = await mockEngine(() => ({ ID: "a", CgroupVersion: "1" }));
    const inputs = { args: {}, defaultName: "dev", version: "1.34.3" };
    await identities.check(inputs, operation(), { previous: {} });
    expect(await identities.check(inputs, operation(), { isReplacement: true }).catch(String)).to.include("cgroup v1");
  });

  it("gives the cluster's network the MTU of the engine's own", async () => {
    engine = await mockEngine(() => ({ ID: "a" }));
    const Options = { "com.docker.network.driver.mtu": "1380" };
    engine.networks.push({ Name: "bridge", Labels: {}, Options });
    await reservation();
    expect(engine.networks[1]).to.deep.include({ Name: "localcluster-dev", Options });
  });

  it("keeps the API on loopback when this program is in none of its containers", async () => {
    engine = await mockEngine(() => ({ ID: "a" }));
    const bridge = { MacAddress: "02:42:c0:00:02:02", IPAddress: "192.0.2.2", Gateway: "192.0.2.1" };
    engine.containers.push({ Labels: {}, NetworkSettings: { Networks: { bridge } } });
    expect(await reservation())
      .to.include({ listenAddress: "127.0.0.1" })
      .and.not.have.property("gateway");
  });

  describe("from one of its containers", () => {
    const [DESKTOP, GATEWAY] = ["host.docker.internal", "192.0.2.1"];
    const only = (address: string) => (name: string) => (name === DESKTOP ? address : undefined);
    afterEach(() => {
      mock.restoreAll();
      syncBuiltinESMExports();
    });

    for (const [title, addressOf, expected] of [
      ["does not resolve", () => undefined, GATEWAY],
      ["leads to a desktop", only("192.168.65.254"), DESKTOP],
      ["leads to a desktop, beside a wildcard", (name) => only("192.168.65.254")(name) ?? "198.51.100.9", DESKTOP],
      ["resolves as every name does", () => "198.51.100.9", GATEWAY],
      ["leads to the gateway", only(GATEWAY), GATEWAY],
      ["leads to loopback", only("127.0.0.1"), GATEWAY],
    ]) {
      it(`reaches the API at ${expected} when ${DESKTOP} ${title}`, async () => {
        engine = await mockEngine(() => ({ ID: "a" }));
        const job = { MacAddress: "02:42:c0:00:02:02", IPAddress: "192.0.2.2", Gateway: GATEWAY };
        engine.containers.push({ Labels: {}, NetworkSettings: { Networks: { job } } });
        mock.method(os, "networkInterfaces", () => ({ eth0: [{ mac: job.MacAddress, address: job.IPAddress }] }));
        mock.method(dns, "lookup", async (name) =>
          addressOf(name) ? { address: addressOf(name) } : Promise.reject(new Error("ENOTFOUND")),
        );
        syncBuiltinESMExports();
        expect(await reservation()).to.include({ listenAddress: "127.0.0.1", gateway: expected });
      });
    }
  });
});
