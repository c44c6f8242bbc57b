import { expect } from "chai";
import fc from "fast-check";
import { VERSION } from "./model.js";
import { failureOf, Run, running, shape } from "./run.js";

describe("the planner", () => {
  it("gives a new host its names before it provisions it, and changes them with no restart", async () => {
    const names = { extraHosts: { "mirror.test": "192.0.2.7" }, networking: { network: "shop" } };
    const runtimeOptions = { version: "2.1.4" };
    const run = new Run();
    expect(await run.to(shape("a", "", { ...names, runtimeOptions }))).to.include.ordered.members([
      "prepare",
      "create-host k-a",
      "join-network k-a",
      "configure-extra-hosts k-a",
      "provision-host k-a",
    ]);
    expect(run.model.dns.corefile).to.include("192.0.2.7 mirror.test");
    expect(await run.to(shape("a", "", { runtimeOptions }))).to.deep.equal([
      "join-network k-a",
      "configure-extra-hosts k-a",
      "record-settings",
      "configure-dns",
    ]);
    expect(run.model.dns.corefile).not.to.include("mirror.test");
  });

  it("replaces the containerd 1.7 of a container only when Kubernetes needs that, and first", async () => {
    for (const [version, first] of [
      ["1.35.0", "check-health"],
      ["1.36.0", "provision-host"],
    ]) {
      const run = await running(shape("a"));
      run.model.hosts.get("k-a").hasPackagedContainerd = true;
      [run.model.version, run.hops] = [version, [version]];
      expect(run.next(run.desired(shape("a")))[0].kind).to.equal(first);
    }
  });

  it("reaches any shape from any other, however it is cut, and never breaks the quorum", async () => {
    const roles = fc.array(fc.constantFrom("none", "control-plane", "worker"), { minLength: 6, maxLength: 6 });
    const shapes = roles
      .map((all) =>
        ["control-plane", "worker"].map((role) => all.map((r, at) => (r === role ? "abcdef"[at] : "")).join("")),
      )
      .filter(([controlPlanes]) => controlPlanes !== "");
    const attempts = fc.record({
      shape: shapes,
      cutAfter: fc.option(fc.nat(60), { nil: undefined, freq: 4 }),
      order: fc.array(fc.nat(5), { minLength: 1, maxLength: 7 }),
      fault: fc.constantFrom("none", "none", "power cut", "stop one", "wipe one", "no gateway"),
      victim: fc.nat(5),
    });

    const property = fc.asyncProperty(
      fc.array(attempts, { minLength: 1, maxLength: 6 }),
      shapes,
      async (history, last) => {
        const run = new Run();
        const { model } = run;
        let births: number | undefined;
        for (const {
          shape: [controlPlanes, workers],
          cutAfter,
          order,
          fault,
          victim,
        } of history) {
          await run.up(run.desired(shape(controlPlanes, workers)), { cutAfter, order });
          if (run.established) births ??= model.births;
          const hosts = [...model.hosts.values()];
          const host = hosts[victim % hosts.length];
          const isRedundant =
            model.members.length >= 3 &&
            model.members.every(
              ({ id, learner }) => !learner && hosts.some((h) => h.memberId === id && h.record.version === VERSION),
            );
          if (fault === "power cut") for (const each of [...hosts, model.gateway]) each.power = "stopped";
          if (fault === "stop one" && host) host.power = "stopped";
          if (fault === "wipe one" && host && (host.role === "worker" || isRedundant)) model.hosts.delete(host.name);
          if (fault === "no gateway") model.gateway.power = "missing";
        }

        const desired = run.desired(shape(...last));
        await run.up(desired);
        const names = desired.nodes.map(({ name }) => name);
        const controlPlanes = [...model.hosts.values()].filter(({ role }) => role === "control-plane");
        expect([...model.hosts.values()].map(({ name, role }) => [name, role])).to.have.deep.members(
          desired.nodes.map(({ name, role }) => [name, role]),
        );
        expect([...model.nodes.keys()]).to.have.members(names);
        expect([...model.nodes.values()].filter(({ spec }) => spec.unschedulable)).to.deep.equal([]);
        expect(model.members.map(({ id }) => id)).to.have.members(controlPlanes.map(({ memberId }) => memberId));
        expect(model.gateway.backends.map(({ name }) => name)).to.have.members(controlPlanes.map(({ name }) => name));
        expect(model.births, "etcd kept its data").to.equal(births ?? model.births);
      },
    );
    await fc.assert(property, { seed: 20_261_225, numRuns: 1000 });
  });

  it("plans nothing for a list in another order", async () => {
    const run = await running(shape("abc", "xy"));
    expect(await run.to(shape("cab", "yx"))).to.deep.equal([]);
  });

  it("takes a control plane away in the order that keeps the API up", async () => {
    const run = await running(shape("ab"));
    const steps = await run.to(shape("b"));
    expect(steps.slice(0, 7)).to.deep.equal([
      "cordon k-a",
      "drain k-a",
      "configure-endpoint",
      "remove-etcd-member",
      "write-record k-b",
      "remove-host k-a",
      "delete-node k-a",
    ]);
  });

  it("does not drain when pods have nowhere to go", async () => {
    const reserved = { scheduleOnControlPlanes: false };
    const run = await running(shape("a", "x", reserved));
    expect(await run.to(shape("a", "", reserved))).to.deep.equal(["cordon k-x", "remove-host k-x", "delete-node k-x"]);
  });

  it("keeps a node that holds a bound volume, unless data may be lost", async () => {
    const run = await running(shape("a", "x"));
    run.model.claims = [{ node: "k-x", claim: "default/db" }];
    expect(await failureOf(run.to(shape("a")))).to.include("k-x holds the data of the claim default/db");
    expect(await run.to(shape("a", "", { allowDataLoss: true }))).to.include("remove-host k-x");
  });

  it("never counts or removes another resource's node, and refuses its name", async () => {
    const run = await running(shape("a", "x"));
    run.model.hosts.get("k-x").owner = "another";
    expect(await run.to(shape("a"))).not.to.include("remove-host k-x");
    expect(await failureOf(run.to(shape("a", "x")))).to.include("another resource has a node called k-x");
  });

  it("refuses to remove the last control plane, or one that the quorum needs", async () => {
    const leaving = { scope: "control-plane", owner: "node", nodes: [], established: true, images: [] };
    const alone = await running(shape("a"));
    alone.model.hosts.get("k-a").owner = "node";
    expect(await failureOf(alone.up(leaving))).to.include("k-a is the last control plane");

    const weak = await running(shape("abc"));
    weak.model.hosts.get("k-a").owner = "node";
    weak.model.hosts.get("k-b").power = "stopped";
    expect(await failureOf(weak.up(leaving))).to.include(
      "Removing k-a would cost etcd its quorum, as k-b does not answer",
    );
  });

  it("does not start a cluster afresh that has lost its control planes, or a majority of them", async () => {
    const run = await running(shape("abc", "x"));
    run.model.hosts.delete("k-a");
    run.model.hosts.delete("k-b");
    expect(await failureOf(run.to(shape("abc", "x")))).to.include("Only 1 of 3 control planes still have their data");
    run.model.hosts.delete("k-c");
    expect(await failureOf(run.to(shape("abc", "x")))).to.include("No control plane has its data");
    expect([...run.model.hosts.keys()]).to.deep.equal(["k-x"]);
  });

  it("restarts control planes one at a time for new mounts, and workers together", async () => {
    const run = await running(shape("abc", "xy"));
    const steps = await run.to(shape("abc", "xy", { nodeDefaults: { mounts: ["/a:/a"] } }));
    expect(steps.join().replaceAll("recreate-host k-", "")).to.equal("prepare,a,x,y,prepare,b,prepare,c");
  });

  it("restarts a container that gains GPUs, and provisions it for them", async () => {
    const run = await running(shape("a", "x"));
    const steps = await run.to({ ...shape("a"), workers: [{ name: "x", gpus: "all" }] });
    expect(steps.filter((step) => /-host|^join/.test(step))).to.have.members([
      "recreate-host k-x",
      "provision-host k-x",
    ]);
  });

  it("loads an image where it is missing or has other content, on later nodes too", async () => {
    const run = await running(shape("a", "x"));
    const loads = async (content: string | undefined, workers: string) => {
      run.images = [{ source: "app", names: ["app"], content }];
      const desired = run.desired(shape("a", workers));
      const before = new Map([...run.model.hosts].map(([name, { images }]) => [name, images.app]));
      const count = (await run.up(desired)).filter((name) => name === "load-image").length;
      return [
        count,
        [...run.model.hosts].flatMap(([name, { images }]) => (images.app === before.get(name) ? [] : name)),
      ];
    };
    expect(await loads("1", "x")).to.deep.equal([1, ["k-a", "k-x"]]);
    expect(await loads("1", "x")).to.deep.equal([0, []]);
    expect(await loads("1", "xy")).to.deep.equal([1, ["k-y"]]);
    expect(await loads("2", "xy")).to.deep.equal([1, ["k-a", "k-x", "k-y"]]);
    expect(await loads(undefined, "xy"), "the engine has lost it").to.deep.equal([0, []]);
  });

  it("changes ports and registries, and touches no node's host or kubelet", async () => {
    const run = await running(
      shape("a", "", { ports: ["8080:80"], addons: { registry: true, "load-balancer": false } }),
    );
    expect(
      await run.to(shape("a", "", { ports: ["5001:80"], registries: { insecure: ["r.example.com"] } })),
    ).to.deep.equal([
      "configure-registries k-a",
      "remove-host k-registry",
      "stop-host k-ports",
      "prepare",
      "run-sidecar k-ports",
    ]);
  });

  it("restarts the kubelet of a node that has no Node, and says why", async () => {
    const run = await running(shape("a", "x"));
    run.model.nodes.delete("k-x");
    const why = "k-x is not Ready: it has no Node";
    expect(run.next(run.desired(shape("a", "x")))).to.deep.equal([{ kind: "restart-services", host: "k-x", why }]);
  });
});

describe("a new release of the package", () => {
  it("gives every node its scripts before any other step, and restarts nothing", async () => {
    const run = await running(shape("a", "xy"));
    run.model.nodeFiles = "second";
    expect(await run.to(shape("a", "xy"))).to.deep.equal(["a", "x", "y"].map((name) => `update-node-files k-${name}`));
    run.model.nodeFiles = "third";
    expect((await run.to(shape("a", "x"))).slice(0, 3)).to.deep.equal([
      "update-node-files k-a",
      "update-node-files k-x",
      "cordon k-y",
    ]);
  });
});
