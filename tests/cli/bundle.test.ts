import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "chai";
import { HELM_VERSION } from "../../provider/engine/addons/charts/helm.js";
import { renderClusterAddons } from "../../provider/engine/addons/cluster-set.js";
import { imagesIn } from "../../provider/engine/addons/workload-images.js";
import { identify } from "../../provider/engine/node/images/identify.js";
import {
  MACHINE_PACKAGES,
  NODE_IMAGE_PACKAGES,
  PACKAGED_CONTAINERD,
  VIRTUAL_IP_PACKAGES,
} from "../../provider/engine/node/packages.js";
import { downloadBinaries } from "../../provider/engine/node/release.js";
import {
  containerd,
  DEFAULT_CONTAINERD,
  isBundleWithoutContainerd,
} from "../../provider/engine/node/runtimes/containerd.js";
import { bundledImageArchives, bundledPackages } from "../../provider/engine/sources/bundle/contents.js";
import { desiredVersion } from "../../provider/engine/sources/desired-version.js";
import { downloadImage, downloadImages } from "../../provider/engine/sources/images.js";
import { withOutbound } from "../../provider/engine/sources/outbound.js";
import { OWN_ARCHITECTURE, resolveVersion } from "../../provider/engine/sources/releases.js";
import { configMap, rendered } from "../support/addons.js";
import { writeSampleChart } from "../support/charts.js";
import { serveRoutes } from "../support/file-server.js";
import { needKustomize, releaseRoutes } from "../support/kustomize.js";
import { quietOperation } from "../support/operation.js";
import { needProgram, KUBERNETES_VERSION as version } from "../support/programs.js";
import { Stack } from "../support/stack.js";
import { publishImage, publishSuite, sha256Of } from "../support/upstream.js";
import { inProcess } from "./in-process.js";

const architecture = OWN_ARCHITECTURE;
const other = architecture === "amd64" ? "arm64" : "amd64";
const minor = version.replace(/\.\d+$/, "");

const PACKAGES = [
  ...NODE_IMAGE_PACKAGES,
  ...MACHINE_PACKAGES.debian,
  ...VIRTUAL_IP_PACKAGES.debian,
  ...PACKAGED_CONTAINERD.debian,
];

describe("`localcluster bundle`", () => {
  const routes = {};
  let [stack, server, made, kubeadmImages, catalogImage, plain] = [];
  let caches = 0;

  const bundle = (...args: string[]) => inProcess(["bundle", ...args], { env: stack.env, cwd: stack.directory });

  /** With an empty cache and no helm. The mirrors are not those that the bundle was made from, and are gone too. */
  function offline(file = "offline.bundle") {
    const env = { PATH: "", HOME: stack.directory, LOCALCLUSTER_CACHE: join(stack.directory, `cache-${caches++}`) };
    const gone = `${server.url}/gone`;
    const images = Object.fromEntries(["registry.k8s.io", "docker.io"].map((host) => [host, gone]));
    const sources = { bundle: file, releases: `${gone}/releases`, helm: `${gone}/helm`, github: gone, images };
    return withOutbound(quietOperation({ env, projectDirectory: stack.directory }), { sources });
  }
  const releaseOf = ({ outbound: { sources } }, own = {}) => ({ version, architecture, sources, ...own });
  const textOf = ({ content }) => `${content.file ? readFileSync(content.file) : content}`;

  async function publish(kubeadm: string, helm: string) {
    const script = (program: string) => `#!/bin/sh\nexec '${program}' "$@"\n`;
    const checked = (path: string, ending: string, content) =>
      Object.assign(routes, { [path]: content, [path + ending]: sha256Of(content) });
    routes[`/release/stable-${minor}.txt`] = `v${version}`;
    for (const each of [architecture, other]) {
      for (const name of ["kubeadm", "kubelet", "kubectl"]) {
        const content = name === "kubeadm" && each === architecture ? script(kubeadm) : `${name} for ${each}`;
        checked(`/release/v${version}/bin/linux/${each}/${name}`, ".sha256", content);
      }
      const archive = `v${DEFAULT_CONTAINERD}/containerd-static-${DEFAULT_CONTAINERD}-linux-${each}.tar.gz`;
      checked(`/containerd/containerd/releases/download/${archive}`, ".sha256sum", `containerd for ${each}`);
    }
    const cwd = stack.directory;
    stack.write("release/helm", script(helm));
    checked(
      `/helm/helm-v${HELM_VERSION}-linux-${architecture}.tar.gz`,
      ".sha256sum",
      execFileSync("tar", ["-cz", "release"], { cwd }),
    );
    execFileSync(helm, ["package", writeSampleChart(cwd)], { cwd });
    routes["/sample.tgz"] = readFileSync(join(cwd, "sample-1.2.3.tgz"));
    routes["/app.json?token=hunter"] = JSON.stringify(configMap("from-url"));

    const list = ["config", "images", "list", `--kubernetes-version=v${version}`];
    kubeadmImages = `${execFileSync(kubeadm, list)}`.trim().split("\n");
    [catalogImage] = imagesIn(await renderClusterAddons({ "metrics-server": {} }, version));
    const fromHub = ["debian:trixie-slim", "web:1", "setup:latest", "extra:1"].map(
      (name) => `docker.io/library/${name}`,
    );
    for (const name of [...kubeadmImages, catalogImage, ...fromHub]) {
      publishImage(routes, ...name.replace(/^[^/]+\//, "").split(":"));
    }
  }

  before(async function () {
    const [kubeadm, helm] = ["kubeadm", "helm"].map((name) => needProgram(this, name));
    const kustomize = needKustomize(this);
    server = await serveRoutes(routes);
    stack = await Stack.create("bundle");
    await publish(kubeadm, helm);
    const { url } = server;
    Object.assign(routes, await releaseRoutes(kustomize), { "/base.json": JSON.stringify(configMap("base")) });
    stack.write("overlay/kustomization.yaml", `{resources: ["${url}/base.json"], namePrefix: built-}`);
    const images = { "registry.k8s.io": url, "docker.io": url };
    const sources = { releases: `${url}/release`, helm: `${url}/helm`, packages: `${url}/apt`, github: url, images };
    stack.write("sources.yaml", JSON.stringify(sources));
    Object.assign(stack.env, {
      PATH: [dirname(kustomize), stack.env.PATH, dirname(helm)].join(delimiter),
      DOCKER_HOST: `unix://${join(stack.directory, "docker.sock")}`,
      LOCALCLUSTER_CACHE: join(stack.directory, "cache"),
      LOCALCLUSTER_SOURCES: "sources.yaml",
    });
    const containers = ["web:1", "built:dev", "private:1", "localhost:5001/pushed:1"].map((image) => ({ image }));
    const spec = { initContainers: [{ image: "setup" }], containers };
    stack.program(`
      const cluster = new LocalCluster("dev", {
        kubernetesVersion: "${minor}", addons: ["metrics-server"], images: ["built:dev"], sources: { bundle: "offline.bundle" },
      });
      new LocalCluster("machines", {
        kubernetesVersion: "${minor}", sources: { bundle: "offline.bundle", baseImage: "absent:1" },
        controlPlanes: [{ ssh: { host: "127.0.0.1", port: ${new URL(url).port}, password: "its-password" } }],
      });
      new Addon("url", { cluster, files: ["${url}/app.json?token=hunter"] });
      new Addon("chart", { cluster, chart: "${url}/sample.tgz" });
      new Addon("overlay", { cluster, kustomize: "overlay" });
      new Addon("pod", { cluster, yaml: pulumi.secret('${JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec })}') });
    `);
    const packages = Object.fromEntries(PACKAGES.map((name) => [name, ""]));
    publishSuite(routes, { architecture }, packages);
    made = await bundle("--image", "extra:1", "--without-image", "private:1");

    publishSuite(routes, { architecture: other }, packages);
    stack.write("images.txt", kubeadmImages.join("\r\n"));
    plain = await bundle(
      "plain.bundle",
      "--kubernetes-version",
      version,
      "--arch",
      other,
      "--kubeadm-images",
      "images.txt",
    );
    server.close();
  });
  after(() => {
    server?.close();
    stack?.remove();
  });

  it("writes the file that the program names, creates nothing, and leaves nothing behind", async () => {
    expect(made.code, made.stderr).to.equal(0);
    expect(made.stdout).to.match(/^Wrote .*offline\.bundle/);
    expect(made.stderr).to.include('Addon "pod" pulls setup at every start').and.not.include("pulls web");
    expect(await stack.state()).not.to.include("LocalCluster");
    expect(readdirSync(stack.env.LOCALCLUSTER_CACHE).join()).not.to.match(/bundle|kubeadm/);
    const index = `${execFileSync("tar", ["-xOf", "offline.bundle", "localcluster-bundle.json"], { cwd: stack.directory })}`;
    expect(index).to.include("/app.json").and.not.include("hunter");
  });

  it("holds Kubernetes, its images, the base image and the packages", async () => {
    const operation = await offline();
    const release = releaseOf(operation);
    expect(await resolveVersion(minor, release.sources, operation)).to.equal(version);
    expect((await downloadBinaries(release, operation)).map(textOf)).to.include(`kubelet for ${architecture}`);
    const layers = (await downloadImages(kubeadmImages, release, operation)).map(textOf);
    expect(layers).to.include(`kube-apiserver:v${version} for ${architecture}`);
    const base = await downloadImage(release.sources.baseImage, release, operation);
    expect(base.map(textOf)).to.include(`library/debian:trixie-slim for ${architecture}`);
    const packages = await bundledPackages({ suite: "trixie", architecture }, operation);
    expect(packages.map(textOf)).to.include.members(PACKAGES.map((name) => `${name} 1`));
  });

  it("holds containerd, and gives its version to a cluster that names none", async () => {
    const operation = await offline();
    const release = releaseOf(operation);
    expect(textOf({ content: await containerd.download(undefined, release, operation) })).to.include("containerd for");
    expect(await isBundleWithoutContainerd(release, operation)).to.equal(false);
    expect(await isBundleWithoutContainerd({ ...release, architecture: other }, operation)).to.equal(true);
    expect(await desiredVersion({ sources: { bundle: "offline.bundle" } }, operation)).to.equal(version);
  });

  it("holds the images of the workloads, but for those that come from this machine", async () => {
    const archives = await bundledImageArchives(await offline());
    const images = await Promise.all(archives.map((file) => identify(file, {}, ".")));
    const fromHub = ["extra:1", "setup:latest", "web:1"].map((name) => `docker.io/library/${name}`);
    expect(images.flatMap(({ names }) => names)).to.have.members([...fromHub, catalogImage]);
  });

  it("holds the URLs of addons, their charts and Helm", async () => {
    const operation = await offline();
    const args = { chart: `${server.url}/sample.tgz`, files: [`${server.url}/app.json?token=hunter`] };
    const { objects } = await rendered(args, { sources: operation.outbound.sources }, operation);
    expect(objects).to.include.keys("ConfigMap default/from-url", "ConfigMap default/test-settings");
  });

  it("holds kustomize, and what a kustomization fetches", async () => {
    const operation = await offline();
    const { objects } = await rendered({ kustomize: "overlay" }, { sources: operation.outbound.sources }, operation);
    expect(objects).to.have.keys("ConfigMap default/built-base");
  });

  it("serves a preview with every server gone", async () => {
    stack.env.LOCALCLUSTER_CACHE = join(stack.directory, "cache-preview");
    stack.write(
      "index.js",
      readFileSync(join(stack.directory, "index.js"), "utf8").replaceAll(`"${minor}"`, `"${version}"`),
    );
    expect(await stack.pulumi("preview", "--diff"))
      .to.include("ConfigMap default/from-url")
      .and.include("ConfigMap default/built-base")
      .and.include("ConfigMap default/chart-settings");
  });

  it("needs no program, and no kubeadm that runs here, for a plain cluster of another architecture", async () => {
    expect(plain.code, plain.stderr).to.equal(0);
    const operation = await offline("plain.bundle");
    const binaries = await downloadBinaries(releaseOf(operation, { architecture: other }), operation);
    expect(binaries.map(textOf)).to.include(`kubeadm for ${other}`);
    expect(await downloadImages(kubeadmImages, releaseOf(operation), operation).catch(String)).to.match(
      new RegExp(`does not hold the image .* for ${architecture}. It was made for Kubernetes ${version}, ${other}`),
    );
  });

  it("takes no base image for machines, though their logins are secret", () => {
    expect(made.code, made.stderr).to.equal(0);
    expect(made.stderr).not.to.include('the cluster "machines"');
  });

  it("says what it lacks", async () => {
    const operation = await offline();
    expect(await downloadBinaries(releaseOf(operation, { version: "1.33.0" }), operation).catch(String)).to.match(
      /sources.bundle: .* does not hold .*v1.33.0.*Make it again with `localcluster bundle`\.$/,
    );
    expect(await bundledPackages({ suite: "noble", architecture }, operation).catch(String)).to.match(
      /holds packages for trixie .* runs noble .*--distribution ubuntu\/noble/,
    );
  });

  it("is refused when it is damaged, of another format, another file or not there", async () => {
    const intact = readFileSync(join(stack.directory, "offline.bundle"), "latin1");
    const index = /\{\n.*?\n\}/s.exec(intact)[0];
    const newer = index.replace('"format": 1', '"format": 2');
    for (const [content, problem] of [
      [undefined, "does not exist"],
      [intact.slice(0, -2048), "is damaged: it is cut short"],
      [intact.replace("kubelet for", "kubelet FOR"), "is damaged: kubelet does not match its digest"],
      [intact.replace(index, newer), "is damaged: its index does not match"],
      [intact.replace(index, newer).replace(sha256Of(index), sha256Of(newer)), "has format 2"],
      ["", "is not a bundle"],
    ]) {
      const file = `bad-${caches}.bundle`;
      if (content !== undefined) stack.write(file, Buffer.from(content, "latin1"));
      const operation = await offline(file);
      expect(await downloadBinaries(releaseOf(operation), operation).catch(String)).to.include(`${file} ${problem}`);
    }
  });

  it("overwrites no other file, writes none when a download fails, and refuses wrong usage", async () => {
    const [taken, failed, wrong] = await Promise.all([
      bundle("index.js", "--kubernetes-version", version),
      bundle("failed.bundle", "--kubernetes-version", minor),
      bundle("--distribution", "arch"),
    ]);
    expect([taken.code, failed.code, wrong.code]).to.deep.equal([1, 1, 2]);
    expect(taken.stderr).to.include("index.js exists, and is not a bundle");
    expect(failed.stderr).to.include("set sources.releases");
    expect(existsSync(join(stack.directory, "failed.bundle"))).to.equal(false);
  });

  it("passes on the reason why a preview fails", async () => {
    stack.program('new LocalCluster("dev", { wrokers: 1 });');
    expect((await bundle()).stderr).to.match(/`pulumi preview` failed:.*Did you mean "workers"/s);
  });
});
