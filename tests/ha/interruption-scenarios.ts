// Each change is cut short again and again, at seeded points, and then has to end well.
import { expect } from "chai";
import fc from "fast-check";
import { etcdOn } from "../../provider/engine/cluster/observe.js";
import { KUBERNETES_VERSION } from "../support/programs.js";
import { briefly, CONFIG_MAPS, Driven, type RigMaker } from "./driven.js";
import { FAULTS, faultAt } from "./faults.js";

const SEED = Number(process.env.LOCALCLUSTER_FAULT_SEED ?? 20_261_226);

/** `joiners` is the list that grows and shrinks. Workers take real nodes. */
export function interruptionScenarios(makeRig: RigMaker, joiners: "controlPlanes" | "workers") {
  const driven = new Driven((context) => makeRig(context, "1.33.4"));
  const named = (letters: string) => [...letters].map((name) => ({ name }));

  /** `span` is about how many changes the work on one node takes. */
  async function reach(context: Mocha.Context, others: string, span: number) {
    const args =
      joiners === "workers"
        ? { controlPlanes: named("a"), workers: named(others) }
        : { controlPlanes: named(`a${others}`) };
    const points = fc
      .sample(fc.noBias(fc.nat(span)), { seed: SEED + span, numRuns: FAULTS.length })
      .sort((a, b) => a - b);
    const cuts = [];
    for (const [index, fault] of FAULTS.entries()) {
      const faulty = faultAt(driven.cluster.driver, points[index], fault);
      const failure = await driven.up(args, faulty).catch(String);
      if (faulty.cut) cuts.push(faulty.cut);
      else expect(failure, cuts.join("\n")).to.equal(undefined);
    }
    expect(cuts).not.to.deep.equal([]);
    context.test.title += ` (${cuts.length} points)`;
    await driven.up(args).catch((error) => expect.fail(`${error}\nIt followed:\n${cuts.join("\n")}`));

    const names = [...`a${others}`].map(driven.full);
    const hosts = await driven.cluster.driver.hosts();
    const controlPlanes = hosts.filter(({ role }) => role === "control-plane");
    const members = await etcdOn(driven.cluster, controlPlanes[0]).members(briefly());
    expect([hosts.map(({ name }) => name), await driven.namesAt("/api/v1/nodes")]).to.deep.equal([names, names]);
    expect(members.map(({ address }) => address)).to.have.members(controlPlanes.map(({ addresses }) => addresses[0]));
    expect(await driven.problems(args)).to.deep.equal([]);
    await driven.write();
    expect(await driven.namesAt(CONFIG_MAPS)).to.include.members(driven.acknowledged);
  }

  it("end well in a creation", function () {
    return reach(this, "", 5);
  });

  it("end well in an upgrade", async function () {
    driven.cluster = { ...driven.cluster, version: KUBERNETES_VERSION };
    await reach(this, "", 11);
    expect((await driven.send("GET", "/version")).gitVersion).to.include(KUBERNETES_VERSION);
  });

  it("end well in a join", function () {
    return reach(this, "bc", 12);
  });

  it("end well in a removal", function () {
    return reach(this, "", 1);
  });
}
