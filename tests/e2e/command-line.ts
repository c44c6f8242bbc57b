// Every command of `localcluster`, on a cluster of one node that another suite has made.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { isInLab } from "../lab/layout.js";
import { executable, localcluster } from "../support/command-line.js";
import { skip } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { LiveCluster, NOTHING, onEngine } from "./live-cluster.js";
import { buildImage, dockerCli } from "./machine.js";

export function commandLineScenarios(name: string, stack: () => Stack, servesAgain: () => Promise<void>) {
  const node = `${name}-control-plane-1`;
  const run = (args: string[], stdin = "") => localcluster(args, { cwd: stack().directory, stdin });
  async function done(...args: string[]) {
    const { code, stdout, stderr } = await run(args);
    expect(code, stdout + stderr).to.equal(0);
    return stdout;
  }
  async function fails(args: string[], code: number, message: string) {
    const result = await run(args);
    expect([result.code, result.stderr.includes(message)], result.stderr).to.deep.equal([code, true]);
  }
  const listed = async () => JSON.parse(await done("list", "--json")).find((each) => each.name === name);

  it("`doctor` measures the engine and reaches the sources", async () => {
    const findings = JSON.parse(await done("doctor", "--json"));
    expect(findings.map(({ check }) => check)).to.include.members(["engine", "cgroups", "memory", "disk", "inotify"]);
    expect(findings.find(({ check }) => check === "inotify").found).to.match(/^[1-9]\d+ instances, [1-9]\d+ watches/);
  });

  it("`list` shows the cluster", async () => {
    expect(await done("list")).to.match(new RegExp(`^${name} +running +1 +https://127`, "m"));
    expect((await listed()).nodes).to.deep.equal([{ name: node, role: "control-plane", power: "running" }]);
  });

  it("`kubeconfig` prints and merges one that kubectl can use", async () => {
    stack().write("printed", await done("kubeconfig", name));
    await done("kubeconfig", name, "--merge-into", "merged");
    for (const file of ["printed", "merged"]) {
      const args = [`--kubeconfig=${join(stack().directory, file)}`, "get", "nodes", "--output=name"];
      expect(`${execFileSync("kubectl", args)}`.trim()).to.equal(`node/${node}`);
    }
    await fails(["kubeconfig", `${name}x`], 1, `Did you mean "${name}"?`);
    await fails(["kubeconfig", name, "--merge-into", "index.ts"], 1, "left as it was");
  });

  it("`shell` passes on input, both outputs and the exit code", async () => {
    const result = await run(["shell", "-c", name, "sh", "-c", "cat; hostname >&2; exit 7"], "given");
    expect(result).to.deep.equal({ code: 7, stdout: "given", stderr: `${node}\n` });
    await fails(["shell", "-c", name, "--node", "nine"], 1, `It has: ${node}`);
  });

  it("`shell` gives a terminal to one who has one", async function () {
    if (process.platform !== "linux") skip(this, "it needs util-linux's `script`");
    const args = ["--quiet", "--command", `'${executable}' shell -c ${name} tty`, "/dev/null"];
    expect(`${execFileSync("script", args, { timeout: 60_000 })}`).to.include("/dev/pts/");
  });

  it("`load` loads an image once, again when it has changed, and from an archive", async () => {
    const cluster = await LiveCluster.of(stack());
    await buildImage("e2e-loaded:dev", "first");
    expect(await done("load", "-c", name, "e2e-loaded:dev")).to.include(`loaded on ${node}`);
    expect(await done("load", "-c", name, "e2e-loaded:dev")).to.include("already loaded");
    await buildImage("e2e-loaded:dev", "second");
    await dockerCli(["save", "e2e-loaded:dev", "--output", join(stack().directory, "my image.tar")]);
    await dockerCli(["rmi", "e2e-loaded:dev"]);
    await fails(["load", "-c", name, "e2e-loaded:dev"], 1, "the container engine has no image e2e-loaded:dev");
    expect(await done("load", "-c", name, "--node", "control-plane-1", "my image.tar")).to.include("loaded on");
    expect(await cluster.wordIn("e2e-loaded:dev", "Never")).to.equal("second");
  });

  it("`load` takes a multi-platform image of which one platform is present", async () => {
    const folder = join(stack().directory, "platforms");
    await buildImage("e2e-platforms:dev", "ours");
    await dockerCli(["save", "e2e-platforms:dev", "--output", `${folder}.tar`]);
    mkdirSync(folder);
    execFileSync("tar", ["-xf", `${folder}.tar`, "-C", folder]);
    const [{ annotations, ...own }] = JSON.parse(readFileSync(join(folder, "index.json"), "utf8")).manifests;
    const architecture = await dockerCli(["inspect", "--format={{.Architecture}}", "e2e-platforms:dev"]);
    const absent = { ...own, digest: `sha256:${"0".repeat(64)}`, platform: { os: "linux", architecture: "s390x" } };
    const kind = { schemaVersion: 2, mediaType: "application/vnd.oci.image.index.v1+json" };
    const list = JSON.stringify({ ...kind, manifests: [absent, { ...own, platform: { os: "linux", architecture } }] });
    const digest = createHash("sha256").update(list).digest("hex");
    const manifests = [{ mediaType: kind.mediaType, digest: `sha256:${digest}`, size: list.length, annotations }];
    stack().write(`platforms/blobs/sha256/${digest}`, list);
    stack().write("platforms/index.json", JSON.stringify({ ...kind, manifests }));
    execFileSync("tar", ["-czf", `${folder}.tgz`, "-C", folder, "blobs", "index.json", "oci-layout"]);
    await dockerCli(["rmi", "e2e-platforms:dev"]);

    await done("load", "-c", name, "platforms.tgz");
    expect(await (await LiveCluster.of(stack())).wordIn("e2e-platforms:dev", "Never")).to.equal("ours");
  });

  it("`logs` writes a bundle without secrets, and points at a pod that cannot start", async () => {
    const cluster = await LiveCluster.of(stack());
    const secret = "marked-value-4711";
    await cluster.post("/api/v1/namespaces/default/secrets", { metadata: { name: "marked" }, stringData: { secret } });
    const containers = [{ name: "main", image: `${secret}:1`, imagePullPolicy: "Never" }];
    await cluster.post("/api/v1/namespaces/default/pods", { metadata: { name: "stuck" }, spec: { containers } });
    await cluster.awaitWaiting("stuck", /ErrImageNeverPull/);

    expect(await done("logs", name, "--output", "bundle.tar.gz")).to.match(
      /api\/pods.txt:\d+\s+default\/stuck .*NeverPull/,
    );
    const file = join(stack().directory, "bundle.tar.gz");
    expect(`${execFileSync("tar", ["-tzf", file])}`)
      .to.match(/kubelet\.log/)
      .and.match(/pods\/etcd-.*\/etcd\/\d+\.log/);
    const all = `${execFileSync("tar", ["-xzOf", file], { maxBuffer: 2 ** 28 })}`;
    expect(
      [secret, "PRIVATE KEY", "Could not be read", '"[secret]:1"'].filter((text) => all.includes(text)),
    ).to.deep.equal(['"[secret]:1"']);
    const before = readFileSync(file);
    await fails(["logs", name, "--output", "bundle.tar.gz"], 1, "bundle.tar.gz already exists");
    expect(readFileSync(file).equals(before)).to.equal(true);
  });

  it("`pause`, `stop` and `start` bring the same cluster back", async () => {
    await done("pause", name);
    expect((await listed()).state).to.equal("paused");
    await fails(["shell", "-c", name, "true"], 1, `Run \`localcluster start ${name}\``);
    await done("stop", name);
    expect((await listed()).state).to.equal("stopped");
    await fails(["pause", name], 1, "is stopped");
    expect(await done("logs", name, "--output", "stopped.tar.gz")).to.include('"power": "stopped"');
    await done("start", name);
    await servesAgain();
  });

  it("`gc` lists before it removes, and removes no cluster that is not named", async () => {
    const other = await Stack.create("gc");
    other.program('new LocalCluster("a");');
    await other.up("--target=**:ClusterVersion::*", "--target=**:ClusterIdentity::*");
    await fails(["stop"], 2, "Name one of the clusters");
    await fails(["start", "gc-test-a"], 1, "has no control plane");
    await fails(["gc", "gc-test-b", "--yes"], 1, 'no cluster called "gc-test-b"');
    expect(JSON.parse(await done("gc", "gc-test-a", "--json"))).to.deep.equal([{ kind: "cluster", name: "gc-test-a" }]);
    expect((await onEngine("gc-test-a")).networks).to.have.length(1);
    await done("gc", "gc-test-a", "--yes");
    expect(await onEngine("gc-test-a")).to.deep.equal(NOTHING);
    expect((await listed()).state).to.equal("running");
    await other.dispose();
  });

  it("`gc` removes the node images that no container uses", async function () {
    if (!isInLab()) skip(this, "it would remove your own unused node images");
    const recipe = "FROM busybox\nLABEL pulumi-localcluster.baked=true\n";
    await dockerCli(["build", "--quiet", "--tag", "localcluster/node:v0-old", "-"], recipe);
    const images = () => dockerCli(["images", "--format={{.Repository}}:{{.Tag}}"]);
    expect(await done("gc")).to.include("localcluster/node:v0-old");
    expect(await images()).to.include("v0-old");
    await done("gc", "--yes");
    expect(await images()).not.to.include("v0-old");
    expect(await images()).to.include(await dockerCli(["inspect", "--format={{.Config.Image}}", node]));
  });
}
