import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { expect } from "chai";
import { aptSourcesFor, bundledPackages } from "../../../../provider/engine/sources/bundle/contents.js";
import { DISTRIBUTIONS } from "../../../../provider/engine/sources/bundle/distributions.js";
import { downloadPackages } from "../../../../provider/engine/sources/bundle/packages.js";
import { RECORDING } from "../../../../provider/engine/sources/bundle/recording.js";
import { writeBundle } from "../../../../provider/engine/sources/bundle/write.js";
import { serveRoutes } from "../../../support/file-server.js";
import { quietOperation } from "../../../support/operation.js";
import { onPath, skip } from "../../../support/programs.js";
import { publishSuite } from "../../../support/upstream.js";

const PACKAGES = {
  app: "Depends: lib (>= 1), gone | second,\n awk, python:any, old (>= 2) | new, first | unused\nPre-Depends: early\nRecommends: unused",
  lib: "Depends: app",
  mawk: "Provides: awk",
  python: "Multi-Arch: allowed",
  ...Object.fromEntries(["second", "early", "old", "new", "first", "unused"].map((name) => [name, ""])),
};

describe("the packages in a bundle", () => {
  let [directory, routes, server] = [];
  beforeEach(async () => {
    directory = mkdtempSync(join(tmpdir(), "localcluster-packages-"));
    routes = {};
    server = await serveRoutes(routes);
  });
  afterEach(() => {
    server.close();
    rmSync(directory, { recursive: true });
  });

  async function bundled(desired: string[], name = "debian/trixie") {
    const { suite } = DISTRIBUTIONS[name];
    const [bundle, architecture] = [join(directory, "bundle"), "amd64"];
    const making = quietOperation({ env: { LOCALCLUSTER_CACHE: join(directory, "online"), [RECORDING]: directory } });
    const release = { architecture, sources: { packages: `${server.url}/apt` } };
    const files = await downloadPackages(desired, DISTRIBUTIONS[name], release, making);
    await writeBundle(bundle, { architecture, kubernetesVersions: [], images: [], packages: { suite, files } }, making);
    server.close();
    const env = { LOCALCLUSTER_CACHE: join(directory, "offline") };
    return bundledPackages({ suite, architecture }, quietOperation({ env, outbound: { bundle } }));
  }
  const debsIn = (entries) =>
    entries.flatMap(({ path }) => (path.endsWith(".deb") ? basename(path).split("+")[0] : []));

  it("are all that apt may choose, and no others", async () => {
    publishSuite(routes, {}, PACKAGES);
    const names = ["app", "lib", "second", "mawk", "python", "old", "new", "first", "early"];
    expect(debsIn(await bundled(["app"]))).to.have.members(names.map((name) => `${name}_1`));
  });

  it("include Ubuntu's updates", async () => {
    const components = ["main", "universe"];
    publishSuite(routes, { suite: "noble", components }, { app: "", lib: "" });
    publishSuite(routes, { suite: "noble-updates", components, version: "2" }, { app: "Depends: lib" });
    const entries = await bundled(["app"], "ubuntu/noble");
    expect(debsIn(entries)).to.have.members(["app_1", "app_2", "lib_1"]);
    expect(aptSourcesFor(entries, "/srv").join()).to.match(
      /file:\/srv noble main universe,.* noble-updates main universe$/,
    );
  });

  it("must all be in the archive, and inside its pool", async () => {
    publishSuite(routes, { version: "1/../../x" }, { app: "" });
    expect(await bundled(["app", "absent"]).catch(String)).to.include(
      "sources.packages: trixie for amd64 has no absent",
    );
    expect(await bundled(["app"]).catch(String)).to.include("lists a file outside its pool");
  });

  it("satisfy the real apt, which checks their signature", async function () {
    if (!onPath("apt-get") || !onPath("gpg")) skip(this, "it needs apt-get and gpg");
    const [home, key, root] = ["gpg", "key.gpg", "archive"].map((name) => join(directory, name));
    mkdirSync(home, { mode: 0o700 });
    const gpg = (args: string[], input = "") =>
      execFileSync("gpg", ["--homedir", home, "--batch", "--passphrase=", ...args], { input, stdio: "pipe" });
    try {
      gpg(["--quick-generate-key", "archive", "ed25519", "sign"]);
      publishSuite(routes, { sign: (text) => `${gpg(["--clearsign"], text)}` }, PACKAGES);
      writeFileSync(key, gpg(["--export"]));
    } finally {
      execFileSync("gpgconf", ["--homedir", home, "--kill", "gpg-agent"]);
    }
    const entries = await bundled(["app"]);
    for (const { path, content } of entries) cpSync(content.file, join(root, path));

    for (const folder of ["etc/apt/trusted.gpg.d", "etc/apt/apt.conf.d", "var/lib/apt/lists", "var/cache/apt"]) {
      mkdirSync(join(directory, folder), { recursive: true });
    }
    writeFileSync(join(directory, "etc/apt/sources.list"), aptSourcesFor(entries, root).join("\n"));
    const settings = { Dir: directory, "APT::Architecture": "amd64", "APT::Sandbox::User": "root" };
    const env = { PATH: process.env.PATH, APT_CONFIG: join(directory, "apt.conf") };
    writeFileSync(
      env.APT_CONFIG,
      Object.entries(settings)
        .map(([name, value]) => `${name} "${value}";\n`)
        .join(""),
    );
    const apt = (...args: string[]) => spawnSync("apt-get", args, { env, encoding: "utf8" });

    expect(apt("update", "--error-on=any").stderr).to.include("is not signed");
    cpSync(key, join(directory, "etc/apt/trusted.gpg.d/key.gpg"));
    const { status, stderr } = apt("update", "--error-on=any");
    expect(status, stderr).to.equal(0);
    const plan = apt("install", "--simulate", "--no-install-recommends", "app");
    const chosen = [...plan.stdout.matchAll(/^Inst (\S+)/gm)].map(([, name]) => `${name}_1`);
    expect(chosen, plan.stderr).to.include("new_1");
    expect(debsIn(entries)).to.include.members(chosen);
  });
});
