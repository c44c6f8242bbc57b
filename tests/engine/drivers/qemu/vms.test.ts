import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { requireQemu } from "../../../../provider/engine/drivers/qemu/installation.js";
import { freeSlot, vmClusters, vmDirectory } from "../../../../provider/engine/drivers/qemu/records.js";
import { Vms } from "../../../../provider/engine/drivers/qemu/vms.js";
import { quietOperation } from "../../../support/operation.js";
import { scratchFolder } from "../../../support/scratch.js";
import { cluster, failureOf, mount, request } from "./samples.js";

describe("a cluster's VMs", () => {
  const scratch = scratchFolder();
  let env;
  let image;
  let vms;
  const create = (fields, among = vms) => among.create(request(fields), image, quietOperation({ env }));
  const slots = async () => Object.fromEntries((await vms.list()).map(({ name, slot }) => [name, slot]));

  beforeEach(() => {
    env = { PATH: scratch.path, XDG_DATA_HOME: join(scratch.path, "data"), LOCALCLUSTER_CACHE: scratch.path };
    // Nothing boots here, so no disk has to grow.
    symlinkSync("/usr/bin/true", join(scratch.path, "qemu-img"));
    image = join(scratch.path, "image");
    writeFileSync(image, "an image");
    vms = new Vms(cluster, env);
  });

  it("each take the lowest free slot, even when made at once", async () => {
    await create({ name: "a" });
    await Promise.all(["b", "c"].map((name) => create({ name })));
    expect(Object.values(await slots())).to.eql([11, 12, 13]);
    await vms.remove("a");
    await create({ name: "d" });
    expect(await slots()).to.include({ d: 11 });
  });

  it("leave the API's address to the control plane, though a worker is made first", async () => {
    await create({ name: "a" });
    await create({ name: "first", role: "control-plane" });
    expect(await slots()).to.eql({ first: 10, a: 11 });
  });

  it("never take a load balancer's address", () => {
    const taken = Array.from({ length: 100 }, (_, index) => ({ slot: 10 + index }));
    expect(() => freeSlot(taken, "worker")).to.throw("no address for more");
  });

  it("keep their disk when made twice, and refuse another owner", async () => {
    await create();
    const disk = join(vmDirectory(env), cluster.clusterId, "dev-worker", "disk.qcow2");
    writeFileSync(disk, "used");
    await create();
    expect(await failureOf(create({ owner: "urn:other" }))).to.include("belongs to urn:dev");
    expect(readFileSync(disk, "utf8")).to.equal("used");
  });

  it("are made over what an interrupted attempt left", async () => {
    mkdirSync(join(vmDirectory(env), cluster.clusterId, "dev-worker", "seed"), { recursive: true });
    expect(await vms.list()).to.eql([]);
    await create();
    expect(await vms.list()).to.eql([{ ...request(), slot: 11, power: "stopped" }]);
  });

  it("are closed to other users, and record none of the cluster's keys", async () => {
    await create({}, new Vms({ ...cluster, secretsKey: "secret" }, env));
    expect(statSync(vmDirectory(env)).mode & 0o777).to.equal(0o700);
    expect(await vmClusters(env)).to.eql([cluster]);
  });

  it("record other limits and mounts", async () => {
    const hostOptions = { limits: { cpus: 4 }, mounts: [mount(scratch.path, "/src")] };
    await create();
    await vms.recreate("dev-worker", hostOptions);
    expect((await vms.list())[0]).to.deep.include(hostOptions);
  });

  it("refuse what they cannot share or forward", async () => {
    const mounting = (...args) => failureOf(create({ mounts: [mount(...args)] }));
    expect(await mounting(image, "/f")).to.match(/^mounts: .*image is a file/);
    expect(await mounting(`${image}-not`, "/f")).to.include("does not exist");
    expect(await mounting(scratch.path, "/f", { propagation: "Bidirectional" })).to.include("Bidirectional");
    const overIpv6 = new Vms({ ...cluster, listenAddress: "::1" }, env);
    expect(await failureOf(create({}, overIpv6))).to.match(/^apiServer.listenAddress: /);
    expect(await vms.list()).to.eql([]);
  });

  it("leave nothing behind, and other clusters alone", async () => {
    const other = new Vms({ ...cluster, clusterId: "other" }, env);
    await Promise.all([create(), create({}, other)]);
    expect(await failureOf(vms.remove("../other"))).to.include("is not a name");
    await vms.removeAll();
    await vms.removeAll();
    expect(readdirSync(vmDirectory(env))).to.eql(["other"]);
    await other.remove("dev-worker");
    expect(readdirSync(vmDirectory(env))).to.eql([]);
  });

  it("say what to install when QEMU is missing", async () => {
    expect(await failureOf(requireQemu(env))).to.match(/needs qemu-system-\w+ on PATH.* install qemu/);
  });
});
