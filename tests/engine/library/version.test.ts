// The version of a cluster whose arguments name none, or one that is newer than this release.
import { join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { readSnapshot } from "../../../provider/engine/cluster/snapshots/file.js";
import { clusterArgs, clusters, UNKNOWN } from "../../../provider/engine/index.js";
import { OWN_ARCHITECTURE } from "../../../provider/engine/sources/releases.js";
import { DEFAULT_VERSION } from "../../../provider/engine/spec/version.js";
import { root } from "../../../scripts/run.js";
import { serveRoutes } from "../../support/file-server.js";
import { quietOperation } from "../../support/operation.js";
import { KUBERNETES_VERSION, needProgram } from "../../support/programs.js";

describe("a cluster's version", () => {
  const operation = quietOperation({ env: {} });
  const versionOf = (args: object, previous?) => clusterArgs.resolveVersion(args, operation, previous);
  const digestPath = (version: string) => `/v${version}/bin/linux/${OWN_ARCHITECTURE}/kubeadm.sha256`;
  let site;
  async function mirror(routes: object) {
    site = await serveRoutes(routes);
    return { sources: { releases: site.url } };
  }
  afterEach(() => site?.close());

  it("is the default for a new cluster, and stays what it was for one that exists", async () => {
    expect(await versionOf({})).to.equal(DEFAULT_VERSION);
    expect(await versionOf({ workers: 1 }, { args: {}, version: "1.34.3" })).to.equal("1.34.3");
  });

  it("is the default with a mirror that has it", async () => {
    const args = await mirror({ [digestPath(DEFAULT_VERSION)]: "0", "/stable.txt": "v1.37.4" });
    expect(await versionOf(args)).to.equal(DEFAULT_VERSION);
  });

  it("is the stable one of a mirror that lacks the default", async () => {
    expect(await versionOf(await mirror({ "/stable.txt": "v1.33.4" }))).to.equal("1.33.4");
  });

  it("has to be chosen with a mirror that has neither", async () => {
    expect(await versionOf(await mirror({})).catch(String)).to.include(
      `kubernetesVersion: ${site.url} has no release ${DEFAULT_VERSION}`,
    );
  });

  it("is that of sources.programs, for the driver that runs them", async function () {
    const sources = { programs: join(needProgram(this, "kube-apiserver"), "..") };
    expect(await versionOf({ driver: "process", sources })).to.equal(KUBERNETES_VERSION);
    expect(await versionOf({ sources })).to.equal(DEFAULT_VERSION);
  });

  it("is that of the snapshot that it starts from", async () => {
    const [restoreFrom] = globSync("tests/compatibility/fixtures/**/*.snapshot", { cwd: root, absolute: true });
    expect(await versionOf({ restoreFrom })).to.equal((await readSnapshot(restoreFrom, "describe")).kubernetesVersion);
  });

  it("is unknown while what decides on it is", async () => {
    for (const key of ["sources", "restoreFrom"]) expect(await versionOf({ [key]: UNKNOWN })).to.equal(UNKNOWN);
  });

  it("may be newer than this release knows, with one warning", async () => {
    const args = { kubernetesVersion: "stable", ...(await mirror({ "/stable.txt": "v1.45.1" })) };
    const warnings = [];
    const warning = { ...operation, warn: (text) => warnings.push(text) };
    const inputs = { args, version: await versionOf(args) };
    await clusters.check(inputs, warning, await clusters.check(inputs, warning));
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.match(/^kubernetesVersion: 1\.45\.1 is newer than .* update the package/);
  });
});
