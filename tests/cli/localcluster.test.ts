// All that needs no engine.
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { executable, localcluster } from "../support/command-line.js";
import { serveRoutes } from "../support/file-server.js";
import { skip } from "../support/programs.js";
import { inProcess } from "./in-process.js";

const COMMANDS = {
  doctor: [],
  list: [],
  kubeconfig: [],
  logs: [],
  shell: [],
  load: ["app"],
  stop: [],
  start: [],
  pause: [],
  gc: [],
};

describe("the command line, with no engine running", () => {
  const cwd = mkdtempSync(join(tmpdir(), "localcluster-cli-"));
  const env = { DOCKER_HOST: `unix://${join(cwd, "docker.sock")}`, LOCALCLUSTER_SOURCES: "sources.yaml" };
  const run = (...args: string[]) => inProcess(args, { cwd, env });
  let mirror;
  before(async () => {
    mirror = await serveRoutes({ "/release/stable.txt": "v1.34.3", "/v2/": "{}" });
    const { url } = mirror;
    const sources = {
      releases: `${url}/release`,
      packages: `${url}/debian`,
      github: url,
      images: { "registry.k8s.io": url },
    };
    writeFileSync(join(cwd, "sources.yaml"), JSON.stringify(sources));
  });
  after(() => {
    mirror.close();
    rmSync(cwd, { recursive: true });
  });

  for (const [command, args] of Object.entries(COMMANDS)) {
    it(`\`${command}\` has help, exits with 2 on a wrong option, and with 1 without an engine`, async () => {
      const [help, wrong, failed] = await Promise.all([
        run(command, "--help"),
        run(command, "--wrong", ...args),
        run(command, ...args),
      ]);
      expect([help.code, wrong.code, failed.code]).to.deep.equal([0, 2, 1]);
      expect(help.stdout).to.include(`Usage: localcluster ${command}`);
      expect(wrong.stderr).to.include("unknown option '--wrong'");
      expect(failed.stdout + failed.stderr).to.match(/docker\.sock is not running .*Start it/);
    });
  }

  it("prints an error's causes and their stacks only with --debug", async () => {
    const [plain, debug] = await Promise.all([run("list"), run("--debug", "list")]);
    expect(plain.stderr).not.to.match(/Caused by|\n +at /);
    expect([debug.code, debug.stderr.startsWith(plain.stderr)]).to.deep.equal([1, true]);
    expect(debug.stderr).to.match(/\n +at .*\nCaused by: Error: connect ENOENT.*\n +at /s);
  });

  it("`snapshot` and `bundle` have help", async () => {
    for (const command of ["snapshot", "bundle"]) {
      const { code, stdout } = await run(command, "--help");
      expect([code, stdout.startsWith(`Usage: localcluster ${command}`)]).to.deep.equal([0, true]);
    }
  });

  it("has the same exit codes and streams as an executable", async () => {
    const results = await Promise.all([["--help"], ["list"], ["lsit"]].map((args) => localcluster(args, { cwd, env })));
    expect(results.map(({ code, stdout, stderr }) => [code, stdout !== "", stderr !== ""])).to.deep.equal([
      [0, true, false],
      [1, false, true],
      [2, false, true],
    ]);
  });

  it("exits with 1 when its output cannot be written", function () {
    if (!existsSync("/dev/full")) skip(this, "it needs /dev/full");
    const full = openSync("/dev/full", "w");
    const { status, stderr } = spawnSync(executable, ["snapshot", "list", "--json"], {
      cwd,
      stdio: ["ignore", full, "pipe"],
    });
    closeSync(full);
    expect([status, `${stderr}`.includes("ENOSPC")]).to.deep.equal([1, true]);
  });

  it("`snapshot` lists files with no engine, and exits with 1 or 2 when it cannot go on", async () => {
    writeFileSync(join(cwd, "broken.snapshot"), "text");
    const results = await Promise.all([
      run("snapshot", "list", "--json"),
      run("snapshot", "restore", "broken.snapshot"),
      run("snapshot", "save", "broken.snapshot"),
      run("snapshot", "save"),
      run("snapshot", "restore"),
      run("snapshot"),
    ]);
    expect(results.map(({ code }) => code)).to.deep.equal([0, 1, 1, 1, 2, 2]);
    expect(JSON.parse(results[0].stdout)).to.deep.equal([]);
    expect(results.slice(0, 4).map(({ stderr }) => /is damaged|exists|is not running/.exec(stderr)?.[0])).to.deep.equal(
      ["is damaged", "is damaged", "exists", "is not running"],
    );
  });

  it("exits with 2 for no command, a misspelt one, and a wrong image", async () => {
    const results = await Promise.all([run(), run("lsit"), run("load"), run("load", "App!")]);
    expect(results.map(({ code }) => code)).to.deep.equal([2, 2, 2, 2]);
    expect(results[1].stderr).to.include("Did you mean list?");
    expect(results[3].stderr).to.include("must be an image's name and tag");
  });

  it("`doctor` tells the sources that answer from those that do not, and has a fix for each failure", async () => {
    const findings = JSON.parse((await run("doctor", "--json")).stdout);
    expect(findings.map(({ check, result, fix }) => [check, result, Boolean(fix)])).to.deep.equal([
      ["engine", "failed", true],
      ["sources.releases", "ok", false],
      ["sources.images", "ok", false],
      ["sources.packages", "failed", true],
      ["sources.github", "failed", true],
    ]);
  });
});
