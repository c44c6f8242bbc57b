import { expect } from "chai";
import { isLost } from "../../../../provider/engine/cluster/identity.js";
import { removeEverything, removeHosts } from "../../../../provider/engine/cluster/lifecycle.js";
import { findEngine } from "../../../../provider/engine/drivers/docker/engine.js";
import { provider as identities } from "../../../../provider/resources/providers/cluster-identity.js";
import { provider as nodes } from "../../../../provider/resources/providers/cluster-node.js";
import { inProcess } from "../../../cli/in-process.js";
import { sampleIdentity } from "../../../support/identity.js";
import { quietOperation } from "../../../support/operation.js";
import { Stack } from "../../../support/stack.js";
import { docker, mockEngine, podman } from "./mock-engine.js";

const { clusterId } = sampleIdentity();
const WAY_OUT = `LOCALCLUSTER_LOST=${clusterId}`;
const outcome = (work: Promise<unknown>) => work.catch((error) => error.message);
/** Both are set, so that no engine of this machine is looked for. */
const pointing = ({ host }, more = {}) => ({ ...process.env, DOCKER_HOST: host, CONTAINER_HOST: host, ...more });
const at = (engine, more = {}) => quietOperation({ env: pointing(engine, more) });

describe("a cluster's engine", () => {
  const engines = [];
  afterEach(() => {
    for (const engine of engines.splice(0)) engine.stop();
  });
  async function start(info) {
    engines.push(await mockEngine(info));
    return engines.at(-1);
  }
  async function clusterOn(info) {
    const engine = await start(info);
    engine.holdNodeOf(clusterId);
    const { record, kind } = await findEngine(pointing(engine));
    return { engine, identity: sampleIdentity({ engine: record, driver: kind }) };
  }

  const swaps = {
    "another Docker": [docker("one"), docker("two")],
    "Podman in Docker's place": [docker("one"), podman("box")],
    "another Podman": [podman("box"), podman("other")],
    "another Podman machine of the same name": [podman("localhost.localdomain"), podman("localhost.localdomain")],
  };
  for (const [title, [first, second]] of Object.entries(swaps)) {
    it(`is not taken for ${title} behind the same socket`, async () => {
      const { engine, identity } = await clusterOn(first);
      Object.assign(engine, { info: second, volumes: [] });
      const node = { __identity: identity, __defaultName: "w", __exactVersion: "1.34.3" };
      const attempts = [
        () => isLost(identity, at(engine)),
        () => removeHosts(identity, { desired: [], others: [], hostKeys: {} }, 5, { destroying: true }, at(engine)),
        () => removeEverything(identity, { destroying: true }, at(engine)),
        () => nodes.create(at(engine), node),
        () => nodes.delete(at(engine), "w", { __inputs: node }),
      ];
      for (const attempt of attempts) expect(`${await outcome(attempt())}`).to.include(WAY_OUT);
      expect(engine.writes).to.deep.equal([]);
    });

    it(`is not taken for ${title} at DOCKER_HOST, whether it runs or not`, async () => {
      const { engine, identity } = await clusterOn(first);
      const other = await start(second);
      expect(await isLost(identity, at(other))).to.equal(false);
      engine.stop();
      expect(await outcome(isLost(identity, at(other)))).to.match(/is not running.*has nothing of this cluster/s);
    });
  }

  it("is known by the cluster's data when its id has changed, and at another address", async () => {
    for (const kind of [docker, podman]) {
      const { engine, identity } = await clusterOn(kind("before"));
      engine.info = kind("after");
      expect(await isLost(identity, at(engine))).to.equal(false);
      const moved = await start(kind("after"));
      Object.assign(moved, { volumes: engine.volumes.splice(0) });
      await removeEverything(identity, { destroying: true }, at(moved));
      expect([engine.writes, moved.writes]).to.deep.equal([[], ["DELETE /volumes/node"]]);
    }
  });

  it("has lost the cluster when it is the same and has no node", async () => {
    for (const info of [docker("one"), podman("box")]) {
      const { engine, identity } = await clusterOn(info);
      engine.volumes = [];
      expect(await isLost(identity, at(engine))).to.equal(true);
    }
  });

  it("is given up only for the clusters that are named, and not while it has them", async () => {
    const { engine, identity } = await clusterOn(docker("one"));
    const lost = (ids: string) => outcome(isLost(identity, at(engine, { LOCALCLUSTER_LOST: ids })));
    expect(await lost(clusterId)).to.equal(false);
    Object.assign(engine, { info: docker("reset"), volumes: [] });
    expect(await lost("1")).to.include(WAY_OUT);
    expect(await lost(`other,${clusterId}`)).to.equal(true);
  });

  it("is asked again before a cluster that the state calls lost is replaced", async () => {
    const { engine, identity } = await clusterOn(docker("one"));
    const replaces = async () =>
      (await identities.diff(at(engine), clusterId, { __identity: identity, lost: "no node is left" }, {})).replaces;
    expect(await replaces()).to.deep.equal([]);
    engine.volumes = [];
    expect(await replaces()).to.deep.equal(["lost"]);
    engine.info = docker("two");
    expect(await replaces()).to.deep.equal([]);
  });

  it("is named by the command when it has no such cluster", async () => {
    const engine = await start(docker("two"));
    for (const args of [["kubeconfig"], ["gc", "dev", "--yes"]]) {
      const { code, stderr } = await inProcess(args, { env: pointing(engine) });
      expect([code, stderr.includes(engine.host)], stderr).to.deep.equal([1, true]);
    }
  });

  it("keeps a stack unchanged through `refresh` and `destroy` on another, until it is given up", async () => {
    const engine = await start(docker("one"));
    const stack = await Stack.create("engines", { DOCKER_HOST: engine.host, CONTAINER_HOST: engine.host });
    try {
      stack.program(`new LocalCluster("dev", {});`);
      await stack.up("--target=**:ClusterVersion::dev", "--target=**:ClusterIdentity::dev", "--target=**default");
      Object.assign(engine, { info: docker("two"), networks: [], writes: [] });
      const output = await stack.failing("destroy", "--refresh", "--yes", "--skip-preview");
      expect(await stack.state())
        .to.include("ClusterIdentity")
        .and.not.include("no node is left");
      expect(engine.writes).to.deep.equal([]);
      stack.env.LOCALCLUSTER_LOST = /LOCALCLUSTER_LOST=(\w+)/.exec(output)[1];
      await stack.destroy();
    } finally {
      stack.remove();
    }
  });
});
