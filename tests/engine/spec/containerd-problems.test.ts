import { expect } from "chai";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { clusterProblems } from "../../../provider/engine/spec/cluster-problems.js";
import { parse } from "../../../provider/engine/spec/validate.js";

const CRI = "io.containerd.grpc.v1.cri";
const cri = (fields: object) => ({ plugins: { [CRI]: fields } });
const mirrors = { "docker.io": { endpoint: ["https://mirror.test"] } };

function problemsOf(config: object, { version = undefined, args = {} } = {}) {
  return clusterProblems(parse(clusterSchema, { ...args, runtimeOptions: { config, version } }), "dev", "1.34.3");
}

describe("the preview of containerd's configuration", () => {
  for (const [config, message] of [
    [
      cri({ registry: { mirrors } }),
      /^runtimeOptions\.config\.plugins\["io[^"]*"\]\.registry\.mirrors: .*registries\.mirrors/,
    ],
    [cri({ max_concurrent_downloads: "6" }), /max_concurrent_downloads: must be a whole number/],
    [cri({ stream_idle_timeout: "1d" }), /stream_idle_timeout: must be a duration/],
    [cri({ containerd: { default_runtime_name: "crun" } }), /default_runtime_name: names no runtime/],
    [cri({ containerd: { snapshotter: "stargz" } }), /snapshotter: .*proxy_plugins/],
    [
      cri({ containerd: { runtimes: { a: { privileged_without_host_devices_all_devices_allowed: true } } } }),
      /needs privileged_without_host_devices\./,
    ],
    [{ version: 3 }, /version: .*a file of version 2/],
    [{ plugins: { cri: {} } }, /plugins\.cri: must be a plugin's full name/],
    [{ debug: true }, /debug: must be an object/],
    [{ disabled_plugins: ["zfs"] }, /disabled_plugins: must name each plugin in full/],
    [{ disabled_plugins: [CRI] }, /disabled_plugins: the kubelet needs/],
  ] as const) {
    it(`refuses ${JSON.stringify(config)} for every version`, () => {
      for (const version of [undefined, "2.1.4"]) expect(problemsOf(config, { version }).join()).to.match(message);
    });
  }

  for (const [config, message] of [
    [cri({ systemd_cgroup: true }), /systemd_cgroup: .*runtimeOptions\.cgroupDriver/],
    [cri({ registry: { configs: { "a.test": { tls: {} } } } }), /tls: .*registries\.insecure/],
  ] as const) {
    it(`refuses ${JSON.stringify(config)} only where containerd is known to be 1.7`, () => {
      expect(problemsOf(config, { version: "1.7.28" }).join()).to.match(message);
      for (const version of [undefined, "2.1.4"]) expect(problemsOf(config, { version })).to.deep.equal([]);
    });
  }

  for (const config of [
    { yet_to_come: 1, ...cri({ yet_to_come: 1, image_pull_progress_timeout: "" }) },
    cri({ registry: { mirrors, config_path: "" } }),
    cri({
      containerd: { default_runtime_name: "crun", runtimes: { crun: { runtime_type: "io.containerd.runc.v2" } } },
    }),
    { imports: ["/etc/more.toml"], ...cri({ containerd: { default_runtime_name: "crun", snapshotter: "stargz" } }) },
    { proxy_plugins: { stargz: { type: "snapshot" } }, ...cri({ containerd: { snapshotter: "stargz" } }) },
  ]) {
    it(`takes ${JSON.stringify(config)}`, () => expect(problemsOf(config)).to.deep.equal([]));
  }

  it("leaves another runtime's configuration alone", () => {
    expect(problemsOf({ debug: true }, { args: { containerRuntime: "docker" } })).to.deep.equal([]);
  });
});
