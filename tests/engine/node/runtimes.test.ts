import { expect } from "chai";
import { parse as readToml } from "smol-toml";
import { gpuDevices } from "../../../provider/engine/drivers/docker/node-container.js";
import { rootlessProblem } from "../../../provider/engine/drivers/docker/requirements.js";
import { PATHS } from "../../../provider/engine/node/paths.js";
import { RUNTIMES } from "../../../provider/engine/node/runtimes/index.js";
import { NVIDIA_RUNTIME } from "../../../provider/engine/node/runtimes/runtime.js";

const HOSTILE = 'a"\n[b]\n$(c)';
const LOGIN = { username: "me", password: "hunter" };

describe("every runtime", () => {
  for (const [name, runtime] of Object.entries(RUNTIMES)) {
    function configured(settings = {}, own = {}) {
      const all = { ...runtime.layout(true), cgroupDriver: "systemd", hasGpus: false, programs: "/p", ...settings };
      const [{ path, content }] = runtime.configuration(all as never, own);
      return path.endsWith(".json") ? JSON.parse(content) : readToml(content);
    }

    describe(name, () => {
      it("keeps clear of the places of a machine's own", () => {
        const { config, root, state } = runtime.layout(true);
        for (const path of [config, root, state]) expect(path).to.include("/localcluster/");
      });

      it("takes the cgroup driver, and NVIDIA's runtime only with GPUs", () => {
        expect(configured({ cgroupDriver: "cgroupfs" })).not.to.deep.equal(configured());
        expect(JSON.stringify(configured({ hasGpus: true })))
          .to.include(NVIDIA_RUNTIME)
          .and.match(/default.runtime(_name)?":"nvidia"/);
        expect(JSON.stringify(configured())).not.to.include("nvidia");
      });

      it("keeps the user's fields as text, beside its own", () => {
        expect(configured({}, { extra: { text: HOSTILE } })).to.deep.equal({
          ...configured(),
          extra: { text: HOSTILE },
        });
      });

      it("pulls through a mirror, and lets only root read a login", () => {
        const files = runtime.registries({ "docker.io": [{ url: "http://mirror:5000", login: LOGIN }] });
        expect(files.map(({ content }) => content).join()).to.include("mirror:5000");
        for (const { content, mode } of files)
          expect(!`${content}`.includes(btoa("me:hunter")) || mode === 0o600).to.equal(true);
      });
    });
  }

  it("is checked against Kubernetes", () => {
    const fits = (name, version, kubernetes) => RUNTIMES[name].versionProblem(version, kubernetes) === undefined;
    expect([
      fits("containerd", "1.7.24", "1.34.3"),
      fits("containerd", "2.1.0", "1.36.0"),
      fits("cri-o", "1.34.1", "1.34.3"),
      fits("docker", "26.1.5", "1.34.3"),
    ]).not.to.include(false);
    expect([
      fits("containerd", "1.6.20", "1.34.3"),
      fits("containerd", "1.7.24", "1.36.0"),
      fits("cri-o", "1.33.9", "1.34.3"),
      fits("docker", "19.3.0", "1.34.3"),
    ]).not.to.include(true);
  });
});

describe("containerd", () => {
  it("is 2 on a new node, while a node that has 1.7 keeps it for as long as Kubernetes takes it", () => {
    const { needsDownload } = RUNTIMES.containerd;
    const versions = [undefined, "1.7.24", "2.1.4"];
    expect(versions.map((each) => needsDownload(each, "1.35.0"))).to.deep.equal([true, true, false]);
    expect(versions.map((each) => needsDownload(each, "1.35.0", true))).to.deep.equal([true, false, false]);
    expect(versions.map((each) => needsDownload(each, "1.36.0", true))).to.deep.equal([true, true, false]);
  });

  it("looks for a registry's settings in the user's folder, and then in ours", () => {
    const { containerd } = RUNTIMES;
    const own = { plugins: { "io.containerd.grpc.v1.cri": { registry: { config_path: "/mine" } } } };
    const [{ content }] = containerd.configuration(containerd.layout(false) as never, own);
    expect(content).to.include(`config_path = "/mine:${PATHS.registries}"`);
  });

  it("writes pulled and loaded layers to disk, with either snapshotter", () => {
    const { containerd } = RUNTIMES;
    const settings = containerd.configuration(containerd.layout(false) as never, {}).map(({ content }) => {
      const { plugins } = readToml(`${content}`);
      return [
        plugins["io.containerd.grpc.v1.cri"].image_pull_with_sync_fs,
        plugins["io.containerd.service.v1.diff-service"].sync_fs,
      ];
    });
    expect(settings.flat()).to.deep.equal([true, true, true, true]);
  });

  it("pulls without its transfer service when it has several such folders, and only then says so", () => {
    const { containerd } = RUNTIMES;
    function imagesPluginWith(registry: object) {
      const own = {
        plugins: { "io.containerd.grpc.v1.cri": { registry, containerd: { discard_unpacked_layers: false } } },
      };
      const [{ content }] = containerd.configuration(containerd.layout(false) as never, own);
      return readToml(`${content}`).plugins["io.containerd.cri.v1.images"];
    }
    expect(imagesPluginWith({ config_path: "/mine" })).to.deep.equal({ use_local_image_pull: true });
    expect(imagesPluginWith({})).to.equal(undefined);
  });
});

describe("an engine", () => {
  it("is asked for GPUs in its own terms", () => {
    expect(gpuDevices(["all"], false).DeviceRequests).to.deep.equal([{ Count: -1, Capabilities: [["gpu"]] }]);
    expect(gpuDevices(["0"], false).DeviceRequests).to.deep.equal([{ DeviceIDs: ["0"], Capabilities: [["gpu"]] }]);
    expect(gpuDevices(["0"], true).DeviceRequests).to.deep.equal([{ Driver: "cdi", DeviceIDs: ["nvidia.com/gpu=0"] }]);
  });

  it("that is rootless is told what it lacks", () => {
    expect(rootlessProblem(["memory", "pids"])).to.match(/controller cpu\..*Delegate=yes/);
    expect(rootlessProblem(["cpu", "io", "memory", "pids"])).to.equal(undefined);
  });
});
