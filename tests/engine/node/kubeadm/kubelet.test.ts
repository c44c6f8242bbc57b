import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { expect } from "chai";
import { sharedKubeletFiles } from "../../../../provider/engine/cluster/steps/node-setup.js";
import { withKubeletLog } from "../../../../provider/engine/node/kubeadm/kubelet.js";
import { nodeFiles } from "../../../../provider/engine/node/node-files.js";

describe("a kubelet of each version", () => {
  const folder = mkdtempSync(join(tmpdir(), "localcluster-kubelet-"));
  after(() => rmSync(folder, { recursive: true }));

  function flagsOnMachine(version: string) {
    const scripts = {
      "run-kubelet": nodeFiles("kubernetes").find(({ path }) => basename(path) === "run-kubelet").content,
      runtime: "#!/bin/sh\necho /run/localcluster/containerd/containerd.sock",
      "with-environment": '#!/bin/sh\necho "$@"',
      kubelet: `#!/bin/sh\necho Kubernetes v${version}`,
      // The real one would write to this machine's /etc.
      mkdir: '#!/bin/sh\necho mkdir "$@"',
    };
    for (const [name, content] of Object.entries(scripts)) writeFileSync(join(folder, name), content, { mode: 0o755 });
    return `${execFileSync(join(folder, "run-kubelet"), { env: { PATH: folder + delimiter + process.env.PATH } })}`;
  }

  it("has a folder for static pods before it starts", () => {
    expect(flagsOnMachine("1.35.0")).to.match(/^mkdir -p \/etc\/kubernetes\/manifests\nkubelet /);
  });

  it("is told of a machine's containerd only while it knows the flag", () => {
    const isTold = (version: string) => flagsOnMachine(version).includes("--containerd=");
    expect(["1.29.0", "1.36.4", "1.37.0-rc.1", "1.37.3"].map(isTold)).to.deep.equal([true, true, false, false]);
  });

  it("accepts cgroup v1 from the first version that has the field, in the files that an upgrade writes too", () => {
    const field = (version: string, fields = {}) =>
      JSON.parse(sharedKubeletFiles(version, { fields, flags: {}, patches: [] })[0].content).failCgroupV1;
    expect([field("1.30.9"), field("1.31.0"), field("1.35.0")]).to.deep.equal([undefined, false, false]);
    expect(field("1.35.0", { failCgroupV1: true })).to.equal(true);
  });
});

describe("the kubelet's log in an error", () => {
  it("shows a complaint that goes on, however many others came since it began", async () => {
    const others = [..."abcdefghij"].map((letter) => `failure of ${letter}`);
    const stdout = ["etcd backs off 10s", ...others, "etcd backs off 20s"]
      .map((message) => `E0102 03:04:05.678901 42 kubelet.go:1] ${message}\n`)
      .join("");
    const host = { run: async () => ({ code: 0, stdout, stderr: "" }) };
    const shown = (await withKubeletLog("It failed.", host, AbortSignal.timeout(10_000))).split("\n  ").slice(1);
    expect(shown).to.deep.equal([...others.slice(-7), "etcd backs off 20s"]);
  });
});
