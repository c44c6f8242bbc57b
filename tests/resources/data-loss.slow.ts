// A stored stack, with a mock engine for its hosts and a real API server for its claims.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect } from "chai";
import { fingerprint } from "../../provider/engine/base/fingerprint.js";
import { LABELS } from "../../provider/engine/drivers/docker/owned.js";
import { root } from "../../scripts/run.js";
import { docker, mockEngine } from "../engine/drivers/docker/mock-engine.js";
import { startApiServer } from "../support/api-server.js";
import { Stack } from "../support/stack.js";
import { createVolume } from "../support/volumes.js";

const FIXTURE = join(root, "tests/compatibility/fixtures/stacks/0.1-containers");
const [NAME, CLUSTER_ID] = ["stored-test-dev", "d864780586ed1bce"];
const NODE = `${NAME}-batch`;
const UP = ["up", "--yes", "--skip-preview"];
const urnOf = (type: string, name = "dev") =>
  `urn:pulumi:test::stored::pulumi-nodejs:dynamic/localcluster:${type}::${name}`;

describe("a stack whose node holds a claim's data", () => {
  let [stack, engine, server, gateway, stored] = [];
  let isRunning = true;

  function program({ cluster = "", node = "", nodeOptions = "", withNode = true } = {}) {
    const [head, tail] = readFileSync(join(FIXTURE, "program.txt"), "utf8").split("new ClusterNode");
    const ofNode = tail.split("\n")[0].replace(" });", `, ${node} }, { ${nodeOptions} });`);
    stack.program(head.replace("{\n", `{ ${cluster}\n`) + (withNode ? `new ClusterNode${ofNode}` : ""));
  }

  /** The stored state, with this test's engine and API in every copy of the identity. */
  async function load(power: "running" | "stopped") {
    const { ca, cert, key } = server.connection;
    const [port, record] = [gateway.address().port, { host: engine.host, id: "one" }];
    const revise = (field, value) => {
      if (field === "plaintext") return JSON.stringify(JSON.parse(value, revise));
      return value?.admin ? { ...value, port, engine: record, ca: { cert: ca }, admin: { cert, key } } : value;
    };
    const state = JSON.parse(stored, revise);
    const resources = state.deployment.resources.filter(({ type }) => !type.endsWith(":Addon"));
    const { inputs, outputs } = resources.find(({ urn }) => urn === urnOf("LocalCluster"));
    inputs.state = power;
    outputs.__args.plaintext = JSON.stringify({ ...JSON.parse(outputs.__args.plaintext), state: power });
    stack.write("state.json", JSON.stringify({ ...state, deployment: { ...state.deployment, resources } }));
    await stack.pulumi("stack", "import", "--file", "state.json");

    const owner = resources.find(({ type }) => type.endsWith(":ClusterNode")).inputs.__mark;
    const host = (name, role, more = {}) => ({
      ...{ Name: name, Id: name, State: "running", NetworkSettings: {} },
      Labels: { [LABELS.clusterId]: CLUSTER_ID, [LABELS.host]: name, [LABELS.role]: role, ...more },
    });
    const first = host(`${NAME}-control-plane-1`, "control-plane", { [LABELS.owner]: "cluster", [LABELS.slot]: "10" });
    const node = host(NODE, "worker", { [LABELS.owner]: fingerprint([owner, NODE]), [LABELS.slot]: "11" });
    isRunning = power === "running";
    const containers = isRunning ? [first, host(`${NAME}-gateway`, "gateway")] : [];
    Object.assign(engine, { volumes: [first, node], containers, writes: [] });
  }
  const deletions = () => engine.writes.filter((write) => write.startsWith("DELETE"));

  before(async function () {
    [server, engine] = await Promise.all([startApiServer(this), mockEngine(docker("one"))]);
    await createVolume(server, "db", { node: NODE });
    gateway = createServer((socket) => {
      if (!isRunning) return socket.destroy();
      const api = connect(Number(new URL(server.connection.server).port), "127.0.0.1");
      for (const each of [socket, api]) each.on("error", () => undefined);
      socket.pipe(api).pipe(socket);
    });
    await once(gateway.listen(0, "127.0.0.1"), "listening");
    stack = await Stack.create("stored", { DOCKER_HOST: engine.host, CONTAINER_HOST: engine.host });
    // A replacement that went ahead would download.
    stack.write("sources.yaml", "releases: http://127.0.0.1:9\nimages: { docker.io: http://127.0.0.1:9 }");
    stack.env.LOCALCLUSTER_SOURCES = "sources.yaml";
    await stack.pulumi("stack", "import", "--file", join(FIXTURE, "state.json"));
    stored = await stack.pulumi("stack", "export", "--show-secrets");
  });
  after(async () => {
    for (const each of [engine, server]) await each?.stop();
    gateway?.close();
    stack?.remove();
  });

  describe("while it runs", () => {
    before(() => load("running"));

    it("refuses at preview to replace the cluster, unless the same edit allows the loss", async () => {
      program({ cluster: 'name: "other",' });
      expect(await stack.failing("preview"))
        .to.include("holds the data of the claim default/db")
        .and.include("A change to name replaces");
      program({ cluster: 'name: "other", allowDataLoss: true,' });
      expect(await stack.changes()).to.include({ "LocalCluster dev": "replace", "ClusterNode batch": "replace" });
    });

    it("refuses at preview to replace the node", async () => {
      program({ node: 'name: "other"' });
      expect(await stack.failing("preview")).to.include(`${NODE} holds the data of the claim default/db`);
    });

    it("only warns of a name that the preview does not know", async () => {
      program({ cluster: `name: new LocalCluster("new").clusterId.apply(() => "${NAME}"),` });
      expect(await stack.pulumi("preview")).to.match(/`up` will refuse it:\s+.*default\/db/);
    });

    it("refuses `--replace`, which skips `diff`, and deletes nothing", async () => {
      program();
      for (const urn of [urnOf("ClusterIdentity"), urnOf("LocalCluster")])
        expect(await stack.failing("preview", "--replace", urn)).to.include("the claim default/db");
      const output = await stack.failing(...UP, "--target-replace", urnOf("ClusterNode", "batch"));
      expect(output).to.include("`up` will refuse it").and.include(`error: ${NODE} holds the data of the claim`);
      expect(deletions()).to.deep.equal([]);
    });
  });

  describe("while it is stopped", () => {
    const stopped = 'state: "stopped",';
    beforeEach(() => load("stopped"));

    it("is not replaced, and keeps the node until the loss is allowed", async () => {
      program({ cluster: `${stopped} name: "other",` });
      expect(await stack.failing(...UP)).to.include("The cluster may hold the data of claims");
      program({ cluster: stopped, withNode: false });
      expect(await stack.failing(...UP)).to.include(`${NODE} may hold the data of claims`);
      expect(deletions()).to.deep.equal([]);
      program({ cluster: `${stopped} allowDataLoss: true,`, withNode: false });
      await stack.up();
      expect(deletions()).to.deep.equal([`DELETE /volumes/${NODE}`]);
    });

    it("keeps what tells its replacement from a destroy through a failed update", async () => {
      program({ cluster: `${stopped} workers: 1,` });
      const { info } = engine;
      Object.assign(engine, { info: docker("two"), volumes: [] });
      const output = await stack.failing(...UP).finally(() => Object.assign(engine, { info }));
      expect(output).to.include("has nothing of this cluster");
      const state = await stack.state();
      const { outputs } = JSON.parse(state).deployment.resources.find(({ urn }) => urn === urnOf("LocalCluster"));
      expect(outputs).to.include({ __urn: urnOf("LocalCluster"), __unfinished: true });
      expect(outputs.__provider).to.include("pulumi-localcluster/provider");
      expect(state).not.to.match(/registry\.example\.com|secretsKey/);
    });

    it("is destroyed, though the node is not `deletedWith` it", async () => {
      program({ cluster: stopped, nodeOptions: "deletedWith: undefined" });
      await stack.up();
      await stack.destroy();
      expect(engine.volumes).to.deep.equal([]);
    });
  });
});
