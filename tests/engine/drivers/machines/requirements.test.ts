import { randomBytes } from "node:crypto";
import { expect } from "chai";
import { decryptEntry, encryptEntry } from "../../../../provider/engine/drivers/machines/inventory.js";
import { nodeAddressesOf, problemsIn } from "../../../../provider/engine/drivers/machines/requirements.js";
import { parseScriptOutput } from "../../../../provider/engine/node/scripts.js";

const MACHINE = { name: "a", role: "control-plane", owner: "cluster", ssh: { host: "a" }, disks: [] } as const;
const IPV4 = { ipFamily: "ipv4" } as const;

const facts = (fields = {}) => ({
  ...parseScriptOutput(`id=debian\nlike=\nrelease=13\narchitecture=aarch64\nclock=${Math.round(Date.now() / 1000)}
memoryKib=2000000\nfreeKib=9000000\nsystemd=yes\nport=22\ndefaultLink=eth0
address=eth0 10.0.2.15/24\naddress=eth1 192.168.56.5/24\naddress=eth1 fd00::5/64\n`),
  ...Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, value && [value]])),
});

describe("a machine's preflight checks", () => {
  for (const fields of [
    {},
    { id: "ubuntu", like: "debian", release: "24.04", node: "v18.19.1" },
    { id: "rocky", like: "rhel centos fedora", release: "9.5", selinux: "Permissive" },
    { id: "fedora", release: "43" },
    { id: "raspbian", like: "debian", release: "12", disk: "xfs /dev/sdb" },
  ]) {
    it(`accepts ${JSON.stringify(fields)}`, () =>
      expect(problemsIn(facts(fields), MACHINE, "a", IPV4)).to.deep.equal([]));
  }

  it("accepts a machine with a point-to-point link, whose address has no prefix", () => {
    const withTunnel = { ...facts(), address: [...facts().address, "tun0 10.8.0.6"] };
    expect(problemsIn(withTunnel, MACHINE, "a", { ...IPV4, podSubnet: ["10.244.0.0/16"] })).to.deep.equal([]);
  });

  for (const [fields, networking, message] of [
    [{ id: "ubuntu", like: "debian", release: "22.04" }, {}, /runs ubuntu 22\.04\. Use Debian 12/],
    [{ id: "alpine", release: "3.22" }, {}, /runs alpine/],
    [{ architecture: "riscv64" }, {}, /amd64 or arm64/],
    [{ systemd: undefined }, {}, /systemd/],
    [{ selinux: "Enforcing" }, {}, /SELinux/],
    [{ node: "v16.20.0" }, {}, /Node\.js v16/],
    [{ clock: "1000" }, {}, /clock/],
    [{ freeKib: "1000" }, {}, /free/],
    [{ memoryKib: "500000" }, {}, /memory/],
    [{ port: "2379" }, {}, /port 2379/],
    [{ kubernetes: "/var/lib/k0s" }, {}, /in another cluster/],
    [{ disk: "LVM2_member /dev/sdb" }, {}, /^disks: .*not blank/],
    [{ disk: "partitioned /dev/sdb" }, {}, /^disks: .*partitions/],
    [{}, { podSubnet: ["192.168.0.0/16"] }, /^networking\.podSubnet: .*overlaps 192\.168\.56\.5/],
    [{}, { virtualIp: "192.168.56.9" }, /^apiServer\.virtualIp: .*not in the subnet/],
    [{}, { virtualIp: "10.0.2.15" }, /^apiServer\.virtualIp: a has that address/],
    [{}, { ipFamily: "dual" }, /^address: .*ipv4 and ipv6/],
  ] as const) {
    it(`refuses ${JSON.stringify({ ...fields, ...networking })}`, () => {
      expect(problemsIn(facts(fields), MACHINE, "a", { ...IPV4, ...networking }).join("\n")).to.match(message);
    });
  }

  it("takes the given address, or else the one logged in at, or else that of the default route", () => {
    const addresses = (machine, reachedAt, networking = IPV4) =>
      nodeAddressesOf(facts(), machine, reachedAt, networking)?.addresses;
    expect(addresses(MACHINE, "203.0.113.7")).to.deep.equal(["10.0.2.15"]);
    expect(addresses(MACHINE, "192.168.56.5", { ipFamily: "dual" })).to.deep.equal(["192.168.56.5", "fd00::5"]);
    expect(addresses({ ...MACHINE, address: "10.0.2.15" }, "192.168.56.5")).to.deep.equal(["10.0.2.15"]);
  });
});

describe("an inventory entry", () => {
  it("opens only with the cluster's key, and only unchanged", () => {
    const [key, other] = [1, 2].map(() => randomBytes(32).toString("base64"));
    const entry = {
      machine: { ...MACHINE, ssh: { host: "a", password: "hunter" } },
      addresses: ["10.0.0.1"],
      hostKeys: {},
    };
    const encrypted = encryptEntry(entry as never, key);
    expect(atob(encrypted)).not.to.include("hunter");
    expect([
      decryptEntry(encrypted, key),
      decryptEntry(encrypted, other),
      decryptEntry(`AAAA${encrypted}`, key),
    ]).to.deep.equal([entry, undefined, undefined]);
  });
});
