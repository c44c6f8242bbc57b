// Every point at which a change can be cut short, one at a time, on the model.
import { expect } from "chai";
import { commonStateOf, desiredNode } from "../../../provider/engine/cluster/desired-state.js";
import { ACTIONS } from "../../../provider/engine/cluster/steps/index.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { parse } from "../../../provider/engine/spec/validate.js";
import { VERSION } from "./model.js";
import { MODEL_STEPS } from "./model-steps.js";
import { onMachines, Run, running, shape } from "./run.js";
import type { Fault } from "./scheduler.js";

/** Steps that may run side by side go one after the other, and then in turns. */
const ORDERS = [[0], [0, 1, 2, 3, 4]];
const SIDECARS = { ports: ["8080:80"], addons: { registry: true, "load-balancer": false } };
const NAMES = { extraHosts: { "db.test": "192.0.2.7" }, networking: { network: "shop" } };

function cluster(args: object) {
  const desired = new Run().desired(args);
  return ({ established }: Run) => ({ ...desired, established });
}

/** What a `ClusterNode` asks for, or with `isDesired` off, its deletion. */
function clusterNode(role: string, isDesired: boolean) {
  const spec = parse(clusterSchema, { addons: { "load-balancer": false } });
  const nodes = isDesired ? [desiredNode("k-n", role, spec.nodeDefaults, spec)] : [];
  return () => ({ scope: role, owner: "node", nodes, established: true, ...commonStateOf(spec) });
}

/** A running cluster, after `event`. */
const runningAfter = (args: object, event: (run: Run) => unknown, version?: string) => async () => {
  const run = await running(args, version);
  await event(run);
  return run;
};

const withNode = (role: string) => runningAfter(shape("ab"), (run) => run.up(clusterNode(role, true)()));

const machines = (...workers: string[]) => ({
  controlPlanes: [{ name: "a", ssh: "a" }],
  workers: workers.map((name) => ({ name, ssh: name })),
});

function dueForUpgrade(run: Run) {
  [run.model.version, run.hops] = [VERSION, ["1.33.4", VERSION]];
}

function powerCut({ model }: Run) {
  for (const each of [...model.hosts.values(), ...model.sidecars.values(), model.gateway]) each.power = "stopped";
}

function hung({ model }: Run) {
  for (const host of model.hosts.values()) host.isHung = true;
}

function expiring({ model }: Run) {
  for (const host of model.hosts.values())
    host.expiring = ["kubelet", ...(host.memberId ? ["apiserver"] : [])].map((name) => ({ name, at: 0 }));
}

function newImageAndRelease(run: Run) {
  run.images = [{ source: "app", names: ["app"], content: "1" }];
  run.model.nodeFiles = "second";
}

/** All that a user could tell of the result. Addresses and ids depend on the order in which nodes came. */
function outcome({ model }: Run) {
  const hosts = [...model.hosts.values()];
  const sorted = (items: Iterable<unknown>) => [...items].map((item) => JSON.stringify(item)).sort();
  return {
    hosts: sorted(
      hosts.map(({ name, role, power, record, apiServer, mounts, network, images, expiring, hasOldCertificates }) => [
        ...[
          name,
          role,
          power,
          apiServer,
          mounts,
          network,
          images,
          expiring,
          Boolean(hasOldCertificates),
          record.extraHosts || "",
        ],
        ...["version", "files", "settings", "controlPlane", "registries", "suspended"].map((key) => record[key]),
      ]),
    ),
    nodes: sorted([...model.nodes].map(([name, { spec }]) => [name, Boolean(spec.unschedulable), spec.taints ?? []])),
    members: sorted(
      model.members.map(({ id, learner }) => [hosts.find((host) => host.memberId === id)?.name, learner]),
    ),
    backends: sorted(model.gateway.backends.map(({ name }) => name)),
    sidecars: sorted(model.sidecars.values()),
    staleFirewalls: model.staleFirewalls.map(({ name }) => name),
    backup: model.backup,
  };
}

/** Each is how things stand, what is cut short, and what is asked for next if that is not the same again. */
const CHANGES = {
  "a creation": [() => new Run(), cluster(shape("abc", "xy", SIDECARS))],
  "a join": [() => running(shape("a")), cluster(shape("abc", "xy"))],
  "a removal": [() => running(shape("abc", "xy", SIDECARS)), cluster(shape("c"))],
  "a replacement of every node": [() => running(shape("abc", "x")), cluster(shape("def", "y"))],
  "an upgrade": [runningAfter(shape("abc", "xy"), dueForUpgrade, "1.32.3"), cluster(shape("abc", "xy"))],
  "a join that is then taken back": [() => running(shape("a")), cluster(shape("abc", "x")), cluster(shape("a"))],
  "a removal that is then taken back": [
    () => running(shape("abc", "x")),
    cluster(shape("c")),
    cluster(shape("abc", "x")),
  ],
  "a replacement of a machine": [() => onMachines(machines("x")), cluster(machines("y"))],
  "a start after a power cut": [
    runningAfter(shape("ab", "x", SIDECARS), powerCut),
    cluster(shape("ab", "x", SIDECARS)),
  ],
  "a repair of nodes that hang": [runningAfter(shape("a", "x"), hung), cluster(shape("a", "x"))],
  "a renewal of certificates": [runningAfter(shape("ab", "x"), expiring), cluster(shape("ab", "x"))],
  "a change of mounts, while etcd is slow to start": [
    runningAfter(shape("abc"), ({ model }) => Object.assign(model, { hasSlowEtcd: true })),
    cluster(shape("abc", "", { nodeDefaults: { mounts: ["/a:/a"] } })),
  ],
  "a change of settings, ports, images and node files": [
    runningAfter(shape("a", "", { ports: ["8080:80"] }), newImageAndRelease),
    cluster(shape("a", "", { ports: ["8081:80"], nodeDefaults: { cpus: 2 }, registries: { insecure: ["r.test"] } })),
  ],
  "a change of names, with a join and new mounts": [
    () => running(shape("abc")),
    cluster(shape("abc", "x", { ...NAMES, nodeDefaults: { mounts: ["/a:/a"] } })),
  ],
  "a change of names that is then taken back": [
    () => running(shape("a")),
    cluster(shape("a", "", NAMES)),
    cluster(shape("a")),
  ],
  "a suspension that is then taken back": [
    () => running(shape("a", "x")),
    cluster(shape("a", "x", { kubernetes: false })),
    cluster(shape("a", "x")),
  ],
  ...Object.fromEntries(
    ["worker", "control-plane"].flatMap((role) => [
      [`a ClusterNode's join as a ${role}`, [() => running(shape("ab")), clusterNode(role, true)]],
      [`that ${role}'s deletion`, [withNode(role), clusterNode(role, false)]],
      [
        `that ${role}'s join, and then destroy`,
        [() => running(shape("ab")), clusterNode(role, true), clusterNode(role, false)],
      ],
    ]),
  ),
};

/** Cuts a copy of `start` short at each point in turn. */
async function* cuts(start: Run, desired, faults: Fault[], options = {}) {
  for (const fault of faults) {
    for (const order of fault === "transient failure" ? ORDERS.slice(-1) : ORDERS) {
      for (let cutAfter = 0; ; cutAfter++) {
        const run = start.clone();
        const where = `a ${fault} after ${cutAfter} effects, in the order ${order}`;
        await run.up(desired(run), { fault, order, cutAfter, ...options }).catch((error) => {
          throw new Error(`${where}: ${error.message}`, { cause: error });
        });
        if (!run.wasCut) break;
        yield { run, fault, where };
      }
    }
  }
}

/** Many cuts leave the same state, from which the next run can only go the same way. */
function onceForEachState(next) {
  const ends = new Map<string, Run>();
  return async (run: Run) => {
    const { hosts, nodes, sidecars, ...rest } = run.model;
    const state = JSON.stringify([run.established, [...hosts], [...nodes], [...sidecars], rest]);
    if (ends.has(state)) return ends.get(state);
    await run.up(next(run));
    ends.set(state, run);
    return run;
  };
}

async function undisturbed(start: Run, ...changes) {
  const run = start.clone();
  for (const desired of changes) await run.up(desired(run));
  return outcome(run);
}

describe("the next run ends as if nothing had happened", () => {
  for (const [change, [starting, first, next = first]] of Object.entries(CHANGES)) {
    it(`wherever a kill or a failure cuts ${change}`, async function () {
      const start = await starting();
      const expected = await undisturbed(start, first, next);
      const afterNextRun = onceForEachState(next);
      let points = 0;
      for await (const { run, fault, where } of cuts(start, first, ["kill", "failure", "transient failure"])) {
        // The run that met a transient failure has tried again, and has to be finished.
        const end = fault === "transient failure" && next === first ? run : await afterNextRun(run);
        expect(outcome(end), where).to.deep.equal(expected);
        if (start.established) expect(end.model.births, `etcd kept its data through ${where}`).to.equal(1);
        points++;
      }
      expect(points).to.be.above(0);
      this.test.title += ` (${points} points)`;
    });
  }
});

describe("deleteOnFailure", () => {
  for (const change of ["a creation", "a join", "a ClusterNode's join as a control-plane"]) {
    it(`leaves no half-made node wherever a failure cuts ${change}`, async function () {
      const [starting, desired] = CHANGES[change];
      const start = await starting();
      const expected = await undisturbed(start, desired);
      const afterNextRun = onceForEachState(desired);
      let points = 0;
      for await (const { run, where } of cuts(start, desired, ["failure"], { deleteOnFailure: true })) {
        expect(run.warnings, where).to.deep.equal([]);
        expect([...run.model.hosts.keys()], where).to.have.members([...start.model.hosts.keys()]);
        expect([run.model.sidecars.size, run.model.hasApi], where).to.deep.equal([0, start.established]);
        expect(outcome(await afterNextRun(run)), where).to.deep.equal(expected);
        points++;
      }
      expect(points).to.be.above(0);
      this.test.title += ` (${points} points)`;
    });
  }
});

describe("every kind of step", () => {
  it("has a model", () => {
    expect(Object.keys(MODEL_STEPS)).to.have.members(Object.keys(ACTIONS));
  });

  it("is in some change that is cut short", async () => {
    const kinds = new Set();
    for (const [starting, first] of Object.values(CHANGES)) {
      const run = await starting();
      for (const name of await run.up(first(run))) kinds.add(name.split(" ")[0]);
    }
    expect(Object.keys(ACTIONS).filter((kind) => !kinds.has(kind))).to.deep.equal([]);
  });
});
