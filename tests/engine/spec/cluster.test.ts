import { expect } from "chai";
import { UNKNOWN } from "../../../provider/engine/base/unknown.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { clusterProblems } from "../../../provider/engine/spec/cluster-problems.js";
import { changedProperties } from "../../../provider/engine/spec/properties.js";
import { parse, validate } from "../../../provider/engine/spec/validate.js";

const read = (inputs: object) => parse(clusterSchema, inputs);

describe("a cluster's arguments", () => {
  it("default to one control plane", () => {
    const spec = read({});
    expect(spec.controlPlanes.map(({ name }) => name)).to.deep.equal(["control-plane-1"]);
    expect(spec.workers).to.deep.equal([]);
    expect(clusterProblems(spec, "dev", "1.34.3")).to.deep.equal([]);
  });

  it("mean the same as text, which is how `pulumi config` gives them", () => {
    expect(
      read({ workers: "2", deleteOnFailure: "true", apiServer: { port: "6443" }, kubernetesVersion: " v1.34.3" }),
    ).to.deep.equal(
      read({ workers: 2, deleteOnFailure: true, apiServer: { port: 6443 }, kubernetesVersion: "1.34.3" }),
    );
  });

  it("mean the same with extraHosts as a map, or as Compose's list", () => {
    const { extraHosts } = read({ extraHosts: { b: "host-gateway", "A.test.": ["2001:db8::1", "192.0.2.7"] } });
    expect(extraHosts.map(({ name, address }) => `${name} ${address}`)).to.deep.equal([
      "a.test 192.0.2.7",
      "a.test 2001:db8::1",
      "b host-gateway",
    ]);
    const list = ["a.test=192.0.2.7", "a.test:2001:db8::1", "a.test=[2001:db8::1]", "b:host-gateway"];
    expect(read({ extraHosts: list }).extraHosts).to.deep.equal(extraHosts);
  });

  it("mean the same when named nodes are reordered", () => {
    const workers = [{ name: "a", cpus: 1 }, { name: "b" }];
    expect(read({ workers: workers.toReversed() })).to.deep.equal(read({ workers }));
  });

  it("are checked as far as they are known at preview", () => {
    expect(validate(clusterSchema, { workers: UNKNOWN })).to.equal(undefined);
    expect(() => validate(clusterSchema, { workers: UNKNOWN, name: "A_b" })).to.throw(/^name: /);
  });

  for (const [inputs, message] of [
    [{ kubernetesVersion: 1.3 }, /^kubernetesVersion: .*in quotes/],
    [{ kubernetesVersion: "1.20" }, /^kubernetesVersion: .*Choose 1\.29 or later/],
    [{ workers: -1 }, /^workers: must be a count/],
    [{ controlPlanes: 0 }, /^controlPlanes: must be a count/],
    [{ worker: 1 }, /^worker: .*workers/],
    [{ cpus: 2 }, /^cpus: .*nodeDefaults/],
    [{ driver: "kvm" }, /^driver: must be .*"qemu"/],
    [{ nodeImage: "kindest node" }, /^nodeImage: must name an image/],
    [{ networking: { podSubnet: "10.244.1.0/16" } }, /^networking\.podSubnet.*"10\.244\.0\.0\/16"/],
    [{ networking: { network: "bridge" } }, /^networking\.network: .*docker network create/],
    [{ networking: { network: "a/../b" } }, /^networking\.network: must be the name/],
    [{ nodeDefaults: { mounts: ["./a:/var/lib/localcluster/volumes/shared"] } }, /mounts.*would hide files/],
    [{ extraHosts: "db.test" }, /^extraHosts: must map/],
    [
      { extraHosts: { "192.0.2.7": "db.test" } },
      /^extraHosts: "192\.0\.2\.7" is not a host name\. Write the name first/,
    ],
    [{ extraHosts: { "db.test\n1.1.1.1 b": "192.0.2.7" } }, /^extraHosts: .* is not a host name/],
    [{ extraHosts: { "*.test": "192.0.2.7" } }, /^extraHosts: .*wildcard/],
    [{ extraHosts: ["db.test"] }, /^extraHosts: "db\.test" needs an IP address/],
    [{ extraHosts: { localhost: "192.0.2.7" } }, /^extraHosts: "localhost" is set for you/],
    [{ apiServer: { port: 70000 } }, /^apiServer\.port: /],
  ] as const) {
    it(`refuse ${JSON.stringify(inputs)}`, () => {
      expect(() => read(inputs)).to.throw(message);
    });
  }

  for (const [inputs, last, first, message] of [
    [{ etcd: { image: "registry.k8s.io/etcd:3.5.21-0" } }, "1.35.0", "1.36.0", /^etcd\.image: .*needs etcd 3\.6/],
    [{ componentPatches: [{ target: "corednsdeployment", patch: {} }] }, "1.31.0", "1.30.9", /needs Kubernetes 1\.31/],
  ] as const) {
    it(`take ${JSON.stringify(inputs)} with ${last}, but not with ${first}`, () => {
      expect(clusterProblems(read(inputs), "dev", last)).to.deep.equal([]);
      expect(clusterProblems(read(inputs), "dev", first).join()).to.match(message);
    });
  }

  for (const [inputs, message] of [
    [{ workers: [{ name: "a" }, { name: "a" }] }, /two nodes are called "a"/],
    [{ networking: { podSubnet: "10.0.0.0/8", serviceSubnet: "10.96.0.0/16" } }, /overlaps networking\.podSubnet/],
    [{ workers: 1, networking: { podSubnet: "10.244.0.0/24" } }, /room for 1 of the 2 nodes/],
    [{ driver: "qemu", networking: { network: "shop" } }, /^networking\.network: it is for the drivers "docker"/],
    [{ driver: "local", extraHosts: { app: "host-gateway" } }, /^extraHosts: .*Put an address in place of/],
    [{ nodeDefaults: { memory: "512Mi" } }, /^memory: dev-control-plane-1/],
  ] as const) {
    it(`refuse the combination ${JSON.stringify(inputs)}`, () => {
      expect(clusterProblems(read(inputs), "dev", "1.34.3").join("\n")).to.match(message);
    });
  }

  it("take a section that is switched off for one that is left out", () => {
    const edits = (args: object) => changedProperties(clusterSchema, {}, args).map(({ name }) => name);
    expect(edits({ security: { auditLog: false }, kubeconfigFile: "false" })).to.deep.equal([]);
    expect(edits({ security: { auditLog: true } })).to.deep.equal(["security.auditLog"]);
  });
});
