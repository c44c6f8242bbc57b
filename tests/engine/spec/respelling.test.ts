import { expect } from "chai";
import { identityChanges } from "../../../provider/engine/spec/identity-changes.js";
import { sampleIdentity } from "../../support/identity.js";

const changed = (made: object, args: object) =>
  identityChanges(sampleIdentity(made), args, ".").map(({ name }) => name);

describe("another spelling of what a cluster was made with", () => {
  const made = { externalEtcd: ["https://b.example:443/", "https://a.example:2379", "https://[fd00::1]:2379"] };
  const etcd = (...endpoints: string[]) => ({ etcd: { external: { endpoints, ca: "c", cert: "c", key: "k" } } });

  it("is the same etcd, in any order", () => {
    for (const endpoints of [
      made.externalEtcd,
      made.externalEtcd.toReversed(),
      ["https://[FD00:0::0001]:2379/", "https://A.Example.:2379", "https://b.example:443", "https://a.example:2379"],
    ])
      expect(changed(made, etcd(...endpoints)), `${endpoints}`).to.deep.equal([]);
  });

  it("is not another host or port of etcd", () => {
    for (const other of ["https://c.example:2379", "https://a.example:2380", "https://a.example:x"])
      expect(changed(made, etcd(...made.externalEtcd.with(1, other)))).to.deep.equal(["etcd.external"]);
  });

  it("is the same address of the API", () => {
    const ssh = (machines: object, apiServer: object) =>
      changed({ driver: "ssh", machines }, { driver: "ssh", apiServer });
    const listening = (listenAddress: string) => changed({ listenAddress: "0::1" }, { apiServer: { listenAddress } });
    expect([listening("::0001"), listening("::2")]).to.deep.equal([[], ["apiServer.listenAddress"]]);
    expect(ssh({ virtualIp: "FD00::A" }, { virtualIp: "fd00:0::a" })).to.deep.equal([]);
    expect(ssh({ virtualIp: "FD00::A" }, {})).to.deep.equal(["apiServer.virtualIp"]);
    expect(ssh({ endpoint: "[fd00:0::a]:6443" }, { endpoint: "https://[FD00::A]/" })).to.deep.equal([]);
    expect(ssh({ endpoint: "[fd00::a]:6443" }, { endpoint: "[fd00::a]:443" })).to.deep.equal(["apiServer.endpoint"]);
  });

  it("is the same subnets, in any order and form", () => {
    for (const podSubnet of ["FD00:2:0::/56, 10.244.0.0/16", ["fd00:2::/56", "10.244.0.0/16"], "fd00:2::/56"])
      expect(changed({ ipFamily: "dual" }, { networking: { ipFamily: "dual", podSubnet } })).to.deep.equal([]);
  });
});
