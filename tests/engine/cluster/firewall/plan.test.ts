import { expect } from "chai";
import { plan } from "../../../../provider/engine/cluster/plan.js";
import { nameOf } from "../../../../provider/engine/cluster/step.js";
import { onMachines, type Run, running, shape } from "../run.js";

const firewalls = { owner: "cluster", nodes: {}, ownAddresses: [], balancer: [] };
const machines = (fields = {}, ...workers: string[]) => ({
  controlPlanes: [{ name: "a", ssh: "a", ...fields }],
  workers: workers.map((name) => ({ name, ssh: name })),
  scheduleOnControlPlanes: true,
});
const next = (run: Run, args: object, staleFirewalls = []) =>
  plan({ ...run.facts(run.desired(args)), firewalls, staleFirewalls });
const awaited = (step) => (step.after ?? []).flatMap((each) => [nameOf(each), ...awaited(each)]);

describe("the plan for firewalls", () => {
  it("lets a new machine in once it is provisioned, and before it starts or joins a cluster", async () => {
    const run = await onMachines();
    const init = next(run, machines({}, "w")).find(({ kind }) => kind === "init");
    expect(awaited(init)).to.include("update-firewalls");
    await run.to(machines());
    const steps = next(run, machines({}, "w"));
    expect(awaited(steps.find(({ kind }) => kind === "join-worker"))).to.include("update-firewalls");
    expect(awaited(steps.find(({ kind }) => kind === "update-firewalls"))).to.include("provision-host k-w");
  });

  it("repairs old rules before it restarts a control plane that they hide", async () => {
    const run = await onMachines();
    await run.to(machines());
    const facts = run.facts(run.desired(machines()));
    const observed = { ...facts.observed, api: undefined };
    const steps = plan({ ...facts, observed, firewalls, staleFirewalls: ["k-a"] });
    expect(steps.map(nameOf)).to.deep.equal(["update-firewalls"]);
  });

  it("provisions no machine again for allowFrom", async () => {
    const run = await onMachines();
    await run.to(machines());
    expect(await run.to(machines({ firewall: { allowFrom: ["203.0.113.0/24"] } }))).to.deep.equal([]);
  });

  it("has no step for containers", async () => {
    const run = await running(shape("a"));
    expect(await run.to(shape("a", "w")))
      .to.include("join-worker k-w")
      .and.not.include("update-firewalls");
  });
});
