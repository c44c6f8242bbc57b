import { expect } from "chai";
import { UNKNOWN } from "../../../provider/engine/base/unknown.js";
import { listedMachines } from "../../../provider/engine/cluster/desired-state.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { clusterProblems } from "../../../provider/engine/spec/cluster-problems.js";
import { identityChanges } from "../../../provider/engine/spec/identity-changes.js";
import { parse } from "../../../provider/engine/spec/validate.js";
import { sampleIdentity } from "../../support/identity.js";

const read = (inputs: object) => parse(clusterSchema, inputs);
const problemsOf = (inputs: object) => clusterProblems(read(inputs), "dev", "1.34.3").join("\n");
const ON_SSH = { controlPlanes: [{ ssh: "me@one" }] };
const TWO = { controlPlanes: [{ ssh: "one" }, { ssh: "two" }] };

describe("the arguments of the drivers", () => {
  it("know a listed node by its machine, whatever its position", () => {
    const workers = [{ ssh: "10.0.0.5" }, { ssh: "Box.example.com:2222" }, { ssh: "x", name: "own" }];
    expect(read({ workers }).workers.map(({ name }) => name)).to.deep.equal([
      "10-0-0-5",
      "box-example-com-2222",
      "own",
    ]);
    expect(read({ workers: workers.toReversed() })).to.deep.equal(read({ workers }));
    expect(read({ workers: [{ ssh: "10.0.0.5:22" }] }).workers[0].name).to.equal("10-0-0-5");
  });

  it("put a shared login under each node's own", () => {
    const spec = read({ ...ON_SSH, workers: [{ ssh: "two" }], nodeDefaults: { ssh: { user: "all", port: "22" } } });
    expect(listedMachines(spec, "dev").map(({ ssh }) => ssh)).to.deep.equal([
      { host: "one", user: "me", port: 22 },
      { host: "two", user: "all", port: 22 },
    ]);
  });

  it("read each spelling of an endpoint, a socket and GPUs alike", () => {
    const spelt = (endpoint, socket, gpus) =>
      read({ apiServer: { endpoint }, runtimeOptions: { socket }, nodeDefaults: { gpus } });
    expect(spelt("https://API.example.com/", "unix:///run/a.sock", true)).to.deep.equal(
      spelt("api.example.com:6443", "/run/a.sock", "all"),
    );
  });

  for (const [inputs, message] of [
    [{ nodeDefaults: { ssh: { host: "one" } } }, /^nodeDefaults\.ssh: .*on each node/],
    [{ nodeDefaults: { disks: [{ device: "sdb", nodePath: "/mnt" }] } }, /disks\[0\]\.device: must be a block device/],
    [{ nodeDefaults: { disks: [{ device: "/dev/sdb", nodePath: "/var/lib" }] } }, /nodePath: would hide/],
    [{ nodeDefaults: { gpus: 2 } }, /gpus: must be "all"/],
    [{ runtimeOptions: { socket: "/run/a b" } }, /^runtimeOptions\.socket: /],
    [{ apiServer: { endpoint: "api:99999" } }, /^apiServer\.endpoint: /],
  ] as const) {
    it(`refuse ${JSON.stringify(inputs)}`, () => expect(() => read(inputs)).to.throw(message));
  }

  for (const [inputs, message] of [
    [{ ...ON_SSH, workers: 1 }, /^ssh: dev-worker-1 has no machine/],
    [{ ...ON_SSH, workers: [{ name: "b", ssh: "root@ONE" }] }, /^workers: two nodes have the machine one/],
    [{ ...ON_SSH, driver: "docker" }, /^ssh: on dev-one, it is for the driver "ssh", not "docker"/],
    [{ ...ON_SSH, ports: [80] }, /^ports: .*NodePort/],
    [{ ...ON_SSH, state: "paused" }, /^state: .*"stopped"/],
    [{ ...ON_SSH, nodeDefaults: { mounts: [".:/a"] } }, /^mounts: .*hostPath/],
    [
      {
        controlPlanes: [{ ssh: "one", disks: [{ device: "/dev/sdc", nodePath: "/mnt/a/b" }] }],
        nodeDefaults: { disks: [{ device: "/dev/sdb", nodePath: "/mnt/a" }] },
      },
      /^disks: on dev-one, \/mnt\/a\/b is inside \/mnt\/a\./,
    ],
    [TWO, /^controlPlanes: .*virtualIp/],
    [{ ...TWO, apiServer: { virtualIp: "10.0.0.9", endpoint: "a" } }, /Keep one of the two/],
    [{ apiServer: { virtualIp: "10.0.0.9" } }, /^apiServer\.virtualIp: it is for the driver "ssh"/],
    [{ driver: "local", workers: 1 }, /^workers: .*only node/],
    [{ driver: "qemu", controlPlanes: 3 }, /^controlPlanes: .*one control plane/],
    [{ nodeDefaults: { sysctls: { "vm.max_map_count": 1 } } }, /would change the whole machine/],
    [{ nodeImage: "kindest/node:v1.33.1" }, /^nodeImage: it holds Kubernetes 1\.33\.1/],
    [
      { containerRuntime: "docker", registries: { mirrors: { "ghcr.io": "https://m" } } },
      /^registries\.mirrors: Docker/,
    ],
  ] as const) {
    it(`refuse the combination ${JSON.stringify(inputs)}`, () => expect(problemsOf(inputs)).to.match(message));
  }

  it("let a machine have any kernel setting, and several control planes one address", () => {
    expect(
      problemsOf({ ...TWO, apiServer: { endpoint: "api" }, nodeDefaults: { sysctls: { "vm.max_map_count": 1 } } }),
    ).to.equal("");
  });

  it("replace the cluster for another driver, named or implied, and for nothing that only may be one", () => {
    const departs = (driver, args) =>
      identityChanges(sampleIdentity({ driver }), args, ".")
        .map(({ name }) => name)
        .join();
    expect([departs("docker", ON_SSH), departs("ssh", {}), departs("podman", { driver: "docker" })]).to.deep.equal([
      "driver",
      "driver",
      "driver",
    ]);
    expect([departs("podman", {}), departs("ssh", ON_SSH), departs("ssh", { controlPlanes: UNKNOWN })]).to.deep.equal([
      "",
      "",
      "",
    ]);
  });
});
