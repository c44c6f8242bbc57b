import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { HELM_VERSION } from "../../../../provider/engine/addons/charts/helm.js";
import { rendered } from "../../../support/addons.js";
import { newAuthority } from "../../../support/certificates.js";
import { writeSampleChart } from "../../../support/charts.js";
import { serveRoutes } from "../../../support/file-server.js";
import { quietOperation } from "../../../support/operation.js";
import { needProgram } from "../../../support/programs.js";
import { sha256Of } from "../../../support/upstream.js";

const entry = { apiVersion: "v2", name: "sample", version: "1.2.3", urls: ["sample.tgz"] };
const indexOf = (...sample: object[]) => JSON.stringify({ apiVersion: "v1", entries: { sample } });
const guarded =
  (body: string | Buffer, headers = {}) =>
  (request, response) =>
    request.headers.authorization === `Basic ${btoa("me:hunter")}`
      ? response.writeHead(200, headers).end(body)
      : response.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();

describe("a chart, rendered by the real helm", () => {
  const directory = mkdtempSync(join(tmpdir(), "localcluster chart,-"));
  const routes = {};
  let [helm, server, archive, env] = [];

  const render = (args: object, setting = {}, own = {}) =>
    rendered(args, setting, quietOperation({ projectDirectory: directory, env: { ...env, ...own } }));
  const settingsOf = async (...args) => (await render(...args)).objects["ConfigMap default/test-settings"].data;

  before(async function () {
    helm = needProgram(this, "helm");
    env = { PATH: dirname(helm), HOME: directory, LOCALCLUSTER_CACHE: join(directory, "cache") };
    execFileSync(helm, ["package", writeSampleChart(directory)], { cwd: directory, env });
    archive = readFileSync(join(directory, "sample-1.2.3.tgz"));
    server = await serveRoutes(routes);
  });
  after(() => {
    server?.close();
    rmSync(directory, { recursive: true });
  });

  it("comes from an archive, for the cluster's version, with `values` over `valueYamlFiles`", async () => {
    writeFileSync(join(directory, "v.yaml"), "\uFEFFcolour: green\r\n");
    const args = { chart: "sample-1.2.3.tgz", valueYamlFiles: ["v.yaml"] };
    expect(await settingsOf(args, { kubernetesVersion: "1.29.4" })).to.include({
      colour: "green",
      kubernetes: "v1.29.4",
    });
    expect(await settingsOf({ ...args, values: { colour: "blue" } })).to.include({ colour: "blue" });
  });

  it("has the release's name, sees more API versions, and leaves its definitions out when asked to", async () => {
    const files = {
      "Chart.yaml": "{apiVersion: v2, name: small, version: 1.0.0}",
      "crds/a.yaml":
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com}}",
      "templates/a.yaml":
        'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-{{ .Capabilities.APIVersions.Has "example.com/v9" }}',
    };
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(directory, "small", name)), { recursive: true });
      writeFileSync(join(directory, "small", name), content);
    }
    const namesWith = async (args: object) =>
      Object.values((await render({ chart: "./small", ...args })).objects).map(({ metadata }) => metadata.name);
    expect(await namesWith({})).to.have.members(["as.example.com", "test-false"]);
    expect(await namesWith({ name: "other", apiVersions: ["example.com/v9"], skipCrds: true })).to.deep.equal([
      "other-true",
    ]);
  });

  it("comes from a repository with a login, in the version asked for, is fetched once, and leaves no password behind", async () => {
    const newer = { ...entry, version: "2.0.0", urls: ["newer.tgz"] };
    routes["/index.yaml"] = guarded(indexOf(newer, entry));
    routes["/sample.tgz"] = guarded(archive);
    const args = {
      chart: "sample",
      version: "1.2.3",
      repositoryOpts: { repo: server.url, username: "me", password: "hunter" },
    };
    for (const _ of [1, 2]) expect(await settingsOf(args)).to.include({ colour: "red" });
    expect(server.asked.filter((path) => path === "/sample.tgz")).to.have.length(1);
    expect(readdirSync(join(directory, "cache/charts")).join()).to.match(/^\w+\.tgz$/);
  });

  it("comes from a repository with an authority of its own, that asks for a client certificate", async () => {
    const { ca, issue } = await newAuthority();
    const [serving, client] = await Promise.all([issue("CN=charts"), issue("CN=me")]);
    const files = { caFile: ca, certFile: client.cert, keyFile: client.key };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content);
    const secure = createServer({ ...serving, ca, requestCert: true }, ({ url }, response) =>
      response.end(url === "/index.yaml" ? indexOf(entry) : archive),
    );
    await once(secure.listen(0, "127.0.0.1"), "listening");
    const repo = `https://127.0.0.1:${secure.address().port}`;
    const fetchWith = (options: object) => settingsOf({ chart: "sample", repositoryOpts: { repo, ...options } });
    const login = { certFile: "certFile", keyFile: "keyFile" };
    try {
      expect(await fetchWith({ caFile: "caFile", ...login })).to.include({ colour: "red" });
      expect(await fetchWith(login).catch(String)).to.include("x509");
      expect(await fetchWith({ caFile: "caFile" }).catch(String)).to.include("cannot be reached");
    } finally {
      secure.close().closeAllConnections();
    }
  });

  it("comes from an OCI registry, with or without a login", async () => {
    function serve(kind: string, mediaType: string, bytes: Buffer, tag?: string) {
      const digest = `sha256:${sha256Of(bytes)}`;
      const headers = { "content-type": mediaType, "content-length": bytes.length, "docker-content-digest": digest };
      for (const name of [digest, tag]) {
        routes[`/v2/sample/${kind}/${name}`] = (_, r) => r.writeHead(200, headers).end(bytes);
        routes[`/v2/private/${kind}/${name}`] = guarded(bytes, headers);
      }
      return { mediaType, digest, size: bytes.length };
    }
    const json = (value: object) => Buffer.from(JSON.stringify(value));
    const config = serve(
      "blobs",
      "application/vnd.cncf.helm.config.v1+json",
      json({ name: "sample", version: "1.2.3" }),
    );
    const layers = [serve("blobs", "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)];
    serve(
      "manifests",
      "application/vnd.oci.image.manifest.v1+json",
      json({ schemaVersion: 2, config, layers }),
      "1.2.3",
    );
    const chart = `${server.url.replace("http", "oci")}/sample`;
    expect(await settingsOf({ chart, version: "1.2.3", plainHttp: true })).to.include({ colour: "red" });

    routes["/v2/"] = guarded("{}");
    const args = { chart: chart.replace(/sample$/, "private"), version: "1.2.3", plainHttp: true };
    expect(await settingsOf(args).catch(String)).to.match(/^Error: chart: /);
    const repositoryOpts = { username: "me", password: "hunter" };
    expect(await settingsOf({ ...args, repositoryOpts })).to.include({ colour: "red" });
  });

  it("has no hooks with `skipHooks`", async () => {
    const [usual, skipped] = await Promise.all(
      [false, true].map((skipHooks) => render({ chart: "sample", skipHooks })),
    );
    expect(usual.hooks).to.include.keys("pre-install ConfigMap default/test-first");
    expect(skipped.hooks).to.deep.equal({});
    expect(skipped.objects).to.have.all.keys(Object.keys(usual.objects));
  });

  it("fetches helm when it is not on PATH, though a folder of that name is", async () => {
    mkdirSync(join(directory, "helm"));
    mkdirSync(join(directory, "release"));
    writeFileSync(join(directory, "release/helm"), `#!/bin/sh\nexec '${helm}' "$@"\n`);
    const release = execFileSync("tar", ["-cz", "release"], { cwd: directory });
    const path = `/helm-v${HELM_VERSION}-${process.platform}-${process.arch.replace("x64", "amd64")}.tar.gz`;
    Object.assign(routes, { [path]: release, [`${path}.sha256sum`]: `${sha256Of(release)}  helm.tar.gz\n` });
    expect(await settingsOf({ chart: "sample" }, { sources: { helm: server.url } }, { PATH: directory })).to.include({
      colour: "red",
    });
    expect(server.asked).to.include(path);
  });

  it("gives the chart's own error, and names a chart that is not there", async () => {
    expect(await render({ chart: "sample", values: { colour: "" } }).catch(String)).to.match(
      /chart: .*colour is needed/s,
    );
    expect(await render({ chart: "./nowhere" }).catch(String)).to.include('chart: there is no "./nowhere"');
  });

  it("lets no login and no flag reach helm's command line", () => {
    expect(() => render({ chart: "a", repositoryOpts: { repo: "https://me:hunter@example.com" } })).to.throw(
      /^repositoryOpts.repo: must not hold a login\. Put that in repositoryOpts\.$/,
    );
    expect(() => render({ chart: "--debug" })).to.throw('chart: must not start with "-"');
  });

  it("keeps random text of any form, and still restarts pods when their configuration changes", async () => {
    writeFileSync(
      join(directory, "sample/templates/random.yaml"),
      `{{- $ca := genCA "ca" 1 }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: random
  annotations:
    checksum/login: {{ include (print $.Template.BasePath "/login.yaml") . | sha256sum }}
data:
  id: {{ uuidv4 }}
  ascii: {{ printf "%s = %s" .Values.colour (randAscii 40) | quote }}
  pem: {{ printf "%s\\n%s" .Values.colour $ca.Cert | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: named-{{ randAlpha 12 | lower }}}`,
    );
    const first = await render({ chart: "sample" });
    const [same, edited] = await Promise.all(
      ["red", "blue"].map((colour) => render({ chart: "sample", values: { colour } }, { kept: first.kept })),
    );
    expect(same.objects).to.deep.equal(first.objects);
    const [before, after] = [first, edited].map(({ objects }) => objects["ConfigMap default/random"]);
    const { id, ascii, pem } = before.data;
    expect(after.data).to.deep.equal({ id, ascii: ascii.replace(/^red/, "blue"), pem: pem.replace(/^red/, "blue") });
    expect(after.metadata.annotations).not.to.deep.equal(before.metadata.annotations);
  });
});
