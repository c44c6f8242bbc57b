import { expect } from "chai";
import { identities } from "../../provider/engine/index.js";
import { recordCheck } from "../../provider/resources/providers/checked.js";
import { provider } from "../../provider/resources/providers/cluster-identity.js";
import { docker, mockEngine } from "../engine/drivers/docker/mock-engine.js";
import { quietOperation } from "../support/operation.js";

describe("a cluster's identity", () => {
  let [engine, operation] = [];
  beforeEach(async () => {
    engine = await mockEngine(docker("one"));
    operation = quietOperation({ env: { ...process.env, DOCKER_HOST: engine.host, CONTAINER_HOST: engine.host } });
  });
  afterEach(() => engine.stop());

  it("is reserved, says which edits need another, and is given up", async () => {
    const { identity, facts } = await identities.create({ args: {}, defaultName: "My App", owner: "test" }, operation);
    expect([facts.clusterName, engine.networks.length]).to.deep.equal(["my-app", 1]);
    expect(await identities.diff({ identity }, { name: "my-app", workers: 2 }, operation)).to.deep.equal([]);
    expect(await identities.diff({ identity }, { name: "other" }, operation)).to.deep.equal(["name"]);
    await identities.destroy(identity, { destroying: true }, operation);
    expect(engine.networks).to.deep.equal([]);
  });

  it("needs free ports, but for those of the cluster that it replaces", async () => {
    const Ports = [{ IP: "127.0.0.1", PublicPort: 18080, Type: "tcp" }];
    engine.containers.push({ Names: ["/old-ports"], Labels: {}, Ports });
    function check(olds: object, __urn: string) {
      const news = { name: "new", ports: ["18080:80"], __exactVersion: "1.34.3", __urn };
      recordCheck(olds, news);
      return provider.check(operation, olds, news).then(
        () => "passed",
        ({ message }) => message,
      );
    }
    expect(await check({}, "created")).to.include('the container "old-ports"');
    expect(await check({ name: "old", ports: ["18080:80"] }, "replaced")).to.equal("passed");
    expect(await check({}, "replaced")).to.equal("passed");
  });
});
