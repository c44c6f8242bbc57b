// What a preview finds with no engine running.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { clusterArgs, clusters, InputError, identities, nodes, UNKNOWN } from "../../../provider/engine/index.js";
import { serveRoutes } from "../../support/file-server.js";
import { quietOperation } from "../../support/operation.js";
import { scratchFolder } from "../../support/scratch.js";

describe("the check of a new cluster", () => {
  const scratch = scratchFolder();
  const routes = { "/stable.txt": "v1.33.4\n", "/stable-1.34.txt": "v1.34.3\n" };
  let [releases, operation] = [];
  before(async () => {
    releases = await serveRoutes(routes);
  });
  after(() => releases.close());
  beforeEach(() => {
    writeFileSync(join(scratch.path, "index.js"), 'import * as pulumi from "@pulumi/pulumi";\n');
    writeFileSync(join(scratch.path, "sources.yaml"), `releases: ${releases.url}`);
    const host = `unix://${join(scratch.path, "docker.sock")}`;
    const env = { DOCKER_HOST: host, CONTAINER_HOST: host, LOCALCLUSTER_SOURCES: "sources.yaml" };
    operation = quietOperation({ projectDirectory: scratch.path, env: { ...env, LOCALCLUSTER_CACHE: scratch.path } });
  });

  async function check(args: object, previous?) {
    const version = await clusterArgs.resolveVersion(args, operation, previous);
    await identities.check({ args, version, defaultName: "a" }, operation);
    return clusters.check({ args, version }, operation);
  }
  async function problemsOf(checking: Promise<unknown>) {
    const error = await checking.catch((thrown) => thrown);
    expect(error).to.be.instanceOf(InputError);
    return error.message;
  }

  const mistakes = [
    [{ restoreFrom: "index.js" }, "restoreFrom: ", "index.js is damaged, or is not a snapshot"],
    [
      { worker: 1, ports: ["80-90"], addons: ["ingres"] },
      'worker: unknown property. Did you mean "workers"?',
      'ports[0]: must be like "8080:80"',
      '"ingres" is not in the catalog. Did you mean "ingress"? It has: dashboard, gpu',
    ],
    [{ addons: { ingress: { accessLog: 7 } } }, "addons.ingress.accessLog: must be true or false"],
    [{ workers: [{ mounts: ["./no such folder:/src"] }] }, "no such folder does not exist. Make it"],
    [{ name: "a".repeat(47), workers: [{ name: "b".repeat(20) }] }, "is over 63 characters"],
    [{ driver: "qemu", workers: [{ mounts: ["./index.js:/a"] }] }, "a VM can only share folders"],
    [{ images: ["./app.tar"] }, "app.tar does not exist"],
    [{ kubeconfigFile: "index.js" }, "index.js", "The file is left as it was"],
    [{ kubernetesVersion: "1.33.99" }, "has no release 1.33.99. Choose one that exists"],
  ];
  for (const [args, ...messages] of mistakes) {
    it(`refuses ${JSON.stringify(args)}`, async () => {
      const problems = await problemsOf(check(args));
      for (const message of messages) expect(problems).to.include(message);
    });
  }

  it("refuses what kubeadm or containerd would, while another argument is unknown", async () => {
    const args = {
      controlPlanes: [{ kubelet: { maxPod: 9 } }],
      workers: [{ ssh: { host: UNKNOWN } }],
      nodeDefaults: { kubelet: { maxPods: "9" } },
      kubeadmConfigPatches: [{ kind: "ClusterConfiguration", apiServr: {} }],
      runtimeOptions: { config: { debug: true } },
    };
    const problems = await problemsOf(check(args));
    for (const property of ["kubelet.maxPod:", "kubelet.maxPods:", "[0].apiServr:", "config.debug:"])
      expect(problems).to.include(property);
  });

  it("refuses nothing that an unknown argument may yet make right", async () => {
    const config = { plugins: { "io.containerd.grpc.v1.cri": { systemd_cgroup: true } } };
    await check({ runtimeOptions: { version: UNKNOWN, config } });
    await check({
      kubernetesVersion: UNKNOWN,
      nodeDefaults: { kubelet: { yetToCome: 1 } },
      kubeadmConfigPatches: [{ kind: "KubeletConfiguration", maxPods: UNKNOWN }],
    });
  });

  it("refuses a node that is too small for its role", async () => {
    const [args, cluster] = [
      { role: "control-plane", memory: "512Mi" },
      { args: {}, version: UNKNOWN },
    ];
    expect(await problemsOf(nodes.check({ args, cluster, defaultName: "b", owner: "b" }, operation))).to.include(
      'b is a control plane, and needs at least "1Gi"',
    );
  });

  it("pins what `stable` stands for, until the text changes", async () => {
    const imageOf = ({ components }) => components["kube-apiserver"].image;
    const first = await check({ kubernetesVersion: "stable" });
    routes["/stable.txt"] = "v1.34.3\n";
    expect(imageOf(await check(first.args, first))).to.include("kube-apiserver:v1.33.4");
    expect(imageOf(await check({ kubernetesVersion: "1.34" }, first))).to.include("kube-apiserver:v1.34.3");
  });
});
