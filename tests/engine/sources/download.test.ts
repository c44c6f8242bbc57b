import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { downloadVerified } from "../../../provider/engine/sources/download.js";
import { downloadImage, downloadImages } from "../../../provider/engine/sources/images.js";
import { ImagePuller } from "../../../provider/engine/sources/registry.js";
import { serveRoutes } from "../../support/file-server.js";
import { quietOperation } from "../../support/operation.js";
import { publishImage, sha256Of } from "../../support/upstream.js";

const CONTENT = "the whole program";

describe("downloads", () => {
  let routes;
  let server;
  let operation;
  let cache: string;
  const download = () =>
    downloadVerified({ url: `${server.url}/file`, sha256: sha256Of(CONTENT), label: "file" }, operation);

  beforeEach(async () => {
    routes = {};
    server = await serveRoutes(routes);
    cache = mkdtempSync(join(tmpdir(), "localcluster-cache-"));
    operation = quietOperation({ env: { LOCALCLUSTER_CACHE: cache } });
  });
  afterEach(() => {
    server.close();
    rmSync(cache, { recursive: true });
  });

  it("are fetched once, and again when the cached copy is damaged", async () => {
    routes["/file"] = CONTENT;
    const path = await download();
    await download();
    expect(server.asked).to.have.length(1);
    writeFileSync(path, "damaged");
    expect(readFileSync(await download(), "utf8")).to.equal(CONTENT);
  });

  it("are tried again after a server's error and a cut connection", async () => {
    const answers = [
      (response) => response.writeHead(503).end(),
      (response) => response.writeHead(200, { "content-length": 99 }).write("the wh", () => response.destroy()),
      (response) => response.end(CONTENT),
    ];
    routes["/file"] = (_, response) => answers.shift()(response);
    expect(readFileSync(await download(), "utf8")).to.equal(CONTENT);
  });

  it("are refused, and not kept, when their digest is wrong", async () => {
    routes["/file"] = "something else";
    expect(await download().catch(String)).to.include(`but ${sha256Of(CONTENT)} was published`);
    expect(readdirSync(join(cache, "sha256"))).to.deep.equal([]);
  });

  it("may be verified by SHA-512", async () => {
    const sha512 = createHash("sha512").update(CONTENT).digest("hex");
    const download = () => downloadVerified({ url: `${server.url}/file`, sha512, label: "file" }, operation);
    const answers = ["something else", CONTENT];
    routes["/file"] = (_, response) => response.end(answers.shift());
    await download();
    expect(readFileSync(await download(), "utf8")).to.equal(CONTENT);
    expect(server.asked).to.have.length(2);
  });

  it("give any image, by tag or by digest, as an archive for containerd and for Docker", async () => {
    const list = publishImage(routes, "library/app", "1");
    const release = { architecture: "arm64", sources: { images: { "docker.io": server.url } } };
    for (const [reference, name] of [
      ["app:1", "docker.io/library/app:1"],
      [`app:1@${list}`, `docker.io/library/app@${list}`],
    ]) {
      const entries = await downloadImage(reference, release, operation);
      const files = Object.fromEntries(entries.map(({ path, content }) => [path, content]));
      const [{ RepoTags, Layers, Config }] = JSON.parse(files["manifest.json"]);
      expect(RepoTags).to.deep.equal(["docker.io/library/app:1"]);
      expect(readFileSync(files[Layers[0]].file, "utf8")).to.equal("library/app:1 for arm64");
      expect(readFileSync(files[Config].file, "utf8")).to.include("arm64");
      const [{ annotations, digest }] = JSON.parse(files["index.json"]).manifests;
      expect(annotations["io.containerd.image.name"]).to.equal(name);
      expect(digest === list).to.equal(reference.includes("@"));
      expect(files).to.have.property(`blobs/${digest.replace(":", "/")}`);
    }
  });

  it("follow a registry's token challenge, and take the image of the engine's architecture", async () => {
    const digest = (text: string) => `sha256:${sha256Of(text)}`;
    const manifest = JSON.stringify({ config: { digest: digest("config") }, layers: [{ digest: digest("arm") }] });
    const manifests = [
      { digest: digest("other"), platform: { os: "linux", architecture: "amd64" } },
      { digest: digest(manifest), platform: { os: "linux", architecture: "arm64" } },
    ];
    const challenge = { "www-authenticate": `Bearer realm="${server.url}/token",scope="pull"` };
    const guarded = (body: string) => (request, response) =>
      request.headers.authorization === "Bearer ticket" ? response.end(body) : response.writeHead(401, challenge).end();
    Object.assign(routes, {
      "/token?scope=pull": '{"token": "ticket"}',
      "/v2/pause/manifests/1": guarded(JSON.stringify({ manifests })),
      [`/v2/pause/manifests/${digest(manifest)}`]: guarded(manifest),
      ...Object.fromEntries(["config", "arm"].map((blob) => [`/v2/pause/blobs/${digest(blob)}`, guarded(blob)])),
    });
    const { blobs } = await new ImagePuller("arm64", operation).pull({
      registry: server.url,
      repository: "pause",
      tag: "1",
    });
    expect([...blobs.values()].map((file) => readFileSync(file, "utf8"))).to.deep.equal(["config", "arm"]);
  });

  it("take Kubernetes' images from `imageRepository`, and keep their upstream names", async () => {
    publishImage(routes, "k8s/coredns", "v1");
    const sources = { imageRepository: "mirror.test/k8s", images: { "mirror.test": server.url } };
    const name = "registry.k8s.io/coredns/coredns:v1";
    const entries = await downloadImages([name], { architecture: "amd64", sources }, operation);
    expect(server.asked).to.include("/v2/k8s/coredns/manifests/v1");
    expect(entries.find(({ path }) => path === "index.json").content).to.include(name);
  });
});
