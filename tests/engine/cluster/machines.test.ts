import { expect } from "chai";
import { failureOf, onMachines, Run, running, shape } from "./run.js";

/** Each pair is a node's name and its machine. */
const on = (...pairs: string[]) => pairs.map(([name, host]) => ({ name, ssh: { host } }));
const only = (steps: string[], kinds: RegExp) => steps.filter((step) => kinds.test(step));

describe("the plan for machines", () => {
  it("prepares each before it joins, and a container only for what its image lacks", async () => {
    const first = async (run, args) => only(await run.to(args), /^(provision|init)/);
    expect(await first(await onMachines(), { controlPlanes: on("a1") })).to.deep.equal([
      "provision-host k-a",
      "init k-a",
    ]);
    expect(await first(new Run(), shape("a"))).to.deep.equal(["init k-a"]);
    expect(await first(new Run(), shape("a", "", { containerRuntime: "cri-o" }))).to.deep.equal([
      "provision-host k-a",
      "init k-a",
    ]);
  });

  it("replaces a node whose machine is another, and none for a new login", async () => {
    const run = await onMachines({ controlPlanes: on("a1"), workers: on("w2") });
    expect(
      await run.to({ controlPlanes: on("a1"), workers: [{ name: "w", ssh: { host: "2", user: "new" } }] }),
    ).to.deep.equal([]);
    expect(only(await run.to({ controlPlanes: on("a1"), workers: on("w3") }), /^(remove-host|join)/)).to.deep.equal([
      "remove-host k-w",
      "join-worker k-w",
    ]);
    expect(run.model.hosts.get("k-w").machine).to.equal("3");
  });

  it("has a node join again for another address", async () => {
    const at = (address: string) => ({ controlPlanes: on("a1"), workers: [{ ...on("w2")[0], address }] });
    const run = await onMachines(at("10.1.0.2"));
    expect(await run.to(at("10.1.0.2"))).to.deep.equal([]);
    expect(only(await run.to(at("10.2.0.2")), /^(remove-host|join)/)).to.deep.equal([
      "remove-host k-w",
      "join-worker k-w",
    ]);
  });

  it("changes a machine's disks, firewall and GPUs in place", async () => {
    const disks = [{ device: "/dev/sdb", nodePath: "/data" }];
    for (const change of [{ disks }, { firewall: false }, { gpus: "all" }]) {
      const run = await onMachines({ controlPlanes: on("a1"), workers: on("w2") });
      const steps = await run.to({ controlPlanes: on("a1"), workers: [{ ...on("w2")[0], ...change }] });
      expect(only(steps, /-host|^join/), JSON.stringify(change)).to.deep.equal(["provision-host k-w"]);
    }
  });

  it("frees a machine before it takes it under another name", async () => {
    const run = await onMachines({ controlPlanes: on("a1"), workers: on("w2") });
    expect(only(await run.to({ controlPlanes: on("a1"), workers: on("x2") }), /^(remove|create)-host/)).to.deep.equal([
      "remove-host k-w",
      "create-host k-x",
    ]);
  });

  it("takes a control plane that is gone for good out of etcd before its successor joins", async () => {
    const run = await onMachines({ controlPlanes: on("a1", "b2", "c3") });
    run.model.hosts.get("k-c").power = "unreachable";
    expect(only(await run.to({ controlPlanes: on("a1", "b2", "d4") }), /^(remove|join|start)/)).to.deep.equal([
      "remove-etcd-member",
      "remove-host k-c",
      "join-control-plane k-d",
    ]);
  });

  it("does not give a node's claims to an empty machine that answers at its address", async () => {
    const args = { controlPlanes: on("a1"), workers: on("w2") };
    const run = await onMachines(args);
    run.model.claims = [{ node: "k-w", claim: "default/db" }];
    run.model.hosts.delete("k-w");
    expect(await failureOf(run.to(args))).to.match(/k-w holds the data of the claim default\/db.*no longer that node/);
    expect(only(await run.to({ ...args, allowDataLoss: true }), /^(delete-node|join)/)).to.deep.equal([
      "delete-node k-w",
      "join-worker k-w",
    ]);
  });

  it("removes nothing for a desired machine that does not answer", async () => {
    const run = await onMachines({ controlPlanes: on("a1"), workers: on("w2") });
    run.model.hosts.get("k-w").power = "unreachable";
    expect(await failureOf(run.to({ controlPlanes: on("a1"), workers: on("w2") }))).to.include(
      "a machine that answers",
    );
    expect([...run.model.nodes.keys()]).to.deep.equal(["k-a", "k-w"]);
  });
});

describe("the plan for another runtime", () => {
  it("takes one node a round, and drains it only when its pods have to go", async () => {
    const run = await running(shape("a", "xy"));
    const drains = async (args) => {
      const desired = run.desired(shape("a", "xy", args));
      expect(run.next(desired)).to.have.length(1);
      const [{ drain }] = run.next(desired);
      expect(await run.up(desired)).to.include.members([
        "provision-host k-a",
        "provision-host k-x",
        "provision-host k-y",
      ]);
      return drain;
    };
    expect([
      await drains({ runtimeOptions: { config: { a: 1 } } }),
      await drains({ containerRuntime: "cri-o" }),
      await drains({}),
    ]).to.deep.equal([false, true, true]);
  });
});

describe("the plan with kubernetes: false", () => {
  it("makes hosts alone, on which a cluster can start later", async () => {
    const run = new Run();
    expect(only(await run.to(shape("a", "w", { kubernetes: false })), /init|join|configure-endpoint/)).to.deep.equal(
      [],
    );
    expect(only(await run.to(shape("a", "w")), /create|init|join/)).to.deep.equal(["init k-a", "join-worker k-w"]);
  });

  it("stops a living cluster and brings it back, and meanwhile lets no node go", async () => {
    const run = await running(shape("a", "w"));
    expect(await run.to(shape("a", "w", { kubernetes: false }))).to.deep.equal(["suspend k-a", "suspend k-w"]);
    expect(await failureOf(run.to(shape("a", "", { kubernetes: false })))).to.match(/^kubernetes: k-w holds/);
    expect(await run.to(shape("a", "w"))).to.deep.equal(["suspend k-a", "suspend k-w"]);
    expect(run.model.births).to.equal(1);
  });
});
