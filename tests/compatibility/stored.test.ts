// What earlier code has stored. A fixture is never edited: a new format gets a new one.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { PARTS, readSnapshot } from "../../provider/engine/cluster/snapshots/file.js";
import { Stack } from "../support/stack.js";

const fixture = (...path: string[]) => join(fileURLToPath(new URL("fixtures", import.meta.url)), ...path);

describe("today's code", () => {
  let stack: Stack;
  beforeEach(async () => {
    stack = await Stack.create("stored");
    stack.env.DOCKER_HOST = `unix://${join(stack.directory, "docker.sock")}`;
  });
  afterEach(() => stack.remove());

  for (const name of readdirSync(fixture("stacks"))) {
    it(`replaces nothing in the stack ${name}, with an edit or without`, async () => {
      const program = readFileSync(fixture("stacks", name, "program.txt"), "utf8");
      await stack.pulumi("stack", "import", "--file", fixture("stacks", name, "state.json"));
      stack.program(program);
      // The update gives the nodes today's scripts.
      const changes = { "StackIdentity addons": "create", "AddonIdentity app": "create", "LocalCluster dev": "update" };
      expect(await stack.changes()).to.deep.equal(changes);
      expect((await stack.start("preview", "--diff").finished).output)
        .to.include("other scripts for the nodes")
        .and.not.include("will restart");
      stack.program(program.replace("logDnsQueries: true", "logDnsQueries: false"));
      expect(await stack.changes()).to.deep.equal(changes);
    });
  }

  for (const name of readdirSync(fixture("snapshots"))) {
    it(`opens the snapshot ${name}, and previews a cluster from it`, async () => {
      const [file, into] = [fixture("snapshots", name), mkdtempSync(join(tmpdir(), "localcluster-stored-"))];
      const { kubernetesVersion } = await readSnapshot(file, { into });
      expect(readFileSync(join(into, PARTS.etcd), "latin1")).to.include("kept in etcd");
      expect(readFileSync(join(into, "volumes-dev-worker-1.tar"), "latin1")).to.include("kept on a volume");
      rmSync(into, { recursive: true });
      stack.program(`new LocalCluster("dev", ${JSON.stringify({ restoreFrom: file, kubernetesVersion })});`);
      stack.env.LOCALCLUSTER_SOURCES = "sources.yaml";
      stack.write("sources.yaml", "releases: http://127.0.0.1:9");
      expect(await stack.changes()).to.include({ "LocalCluster dev": "create" });
    });
  }
});
