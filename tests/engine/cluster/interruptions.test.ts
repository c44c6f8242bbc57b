// Every point at which a change can be cut short, one at a time, on the model.
import { expect } from "chai";
import { commonStateOf, desiredNode } from "../../../provider/engine/cluster/desired-state.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { parse } from "../../../provider/engine/spec/validate.js";
import { VERSION } from "./model.js";
import { Run, running, shape } from "./run.js";

/** Steps that may run side by side go one after the other, and then in turns. */
const ORDERS = [[0], [0, 1, 2, 3, 4]];
const SIDECARS = { ports: ["8080:80"], addons: { registry: true, "load-balancer": false } };

const cluster = (args: object) => (run: Run) => run.desired(args);

/** What a `ClusterNode` asks for, or with `isDesired` off, its deletion. */
const clusterNode = (role: string, isDesired: boolean) => () => {
  const spec = parse(clusterSchema, { addons: { "load-balancer": false } });
  const nodes = isDesired ? [desiredNode("k-n", role, spec.nodeDefaults, spec)] : [];
  return { scope: role, owner: "node", nodes, established: true, ...commonStateOf(spec) };
};

function withNode(role: string) {
  const run = running(shape("ab"));
  run.up(clusterNode(role, true)());
  return run;
}

function dueForUpgrade() {
  const run = running(shape("abc", "xy"), "1.32.3");
  [run.model.version, run.hops] = [VERSION, ["1.33.4", VERSION]];
  return run;
}

/** All that a user could tell of the result. Addresses and ids depend on the order in which nodes came. */
function outcome({ model }: Run) {
  const hosts = [...model.hosts.values()];
  const sorted = (items: Iterable<unknown>) => [...items].map((item) => JSON.stringify(item)).sort();
  return {
    hosts: sorted(
      hosts.map(({ name, role, power, record, apiServer }) => [name, role, power, record.version, apiServer]),
    ),
    nodes: sorted([...model.nodes].map(([name, { spec }]) => [name, Boolean(spec.unschedulable), spec.taints ?? []])),
    members: sorted(
      model.members.map(({ id, learner }) => [hosts.find((host) => host.memberId === id)?.name, learner]),
    ),
    backends: sorted(model.gateway.backends.map(({ name }) => name)),
    sidecars: sorted(model.sidecars.keys()),
  };
}

/** Each is how things stand, what is cut short, and what is asked for next if that is not the same again. */
const CHANGES = {
  "a creation": [() => new Run(), cluster(shape("abc", "xy", SIDECARS))],
  "a join": [() => running(shape("a")), cluster(shape("abc", "xy"))],
  "a removal": [() => running(shape("abc", "xy", SIDECARS)), cluster(shape("c"))],
  "a replacement of every node": [() => running(shape("abc", "x")), cluster(shape("def", "y"))],
  "an upgrade": [dueForUpgrade, cluster(shape("abc", "xy"))],
  "a join that is then taken back": [() => running(shape("a")), cluster(shape("abc", "x")), cluster(shape("a"))],
  "a removal that is then taken back": [
    () => running(shape("abc", "x")),
    cluster(shape("c")),
    cluster(shape("abc", "x")),
  ],
  ...Object.fromEntries(
    ["worker", "control-plane"].flatMap((role) => [
      [`a ClusterNode's join as a ${role}`, [() => running(shape("ab")), clusterNode(role, true)]],
      [`that ${role}'s deletion`, [() => withNode(role), clusterNode(role, false)]],
      [
        `that ${role}'s join, and then destroy`,
        [() => running(shape("ab")), clusterNode(role, true), clusterNode(role, false)],
      ],
    ]),
  ),
};

describe("the next run ends as if nothing had happened", () => {
  for (const [change, [start, first, next = first]] of Object.entries(CHANGES)) {
    it(`wherever a kill or a failure cuts ${change}`, function () {
      const undisturbed = start();
      const hadData = undisturbed.established;
      for (const desired of [first, next]) undisturbed.up(desired(undisturbed));
      let points = 0;
      for (const fault of ["kill", "failure"]) {
        for (const order of ORDERS) {
          for (let budget = 0; ; budget++, points++) {
            const run = Object.assign(start(), { fault });
            run.up(first(run), budget, order);
            if (!run.wasCut) break;
            run.up(next(run));
            const where = `a ${fault} after ${budget} effects, in the order ${order}`;
            expect(outcome(run), where).to.deep.equal(outcome(undisturbed));
            if (hadData) expect(run.model.births, `etcd kept its data through ${where}`).to.equal(1);
          }
        }
      }
      expect(points).to.be.above(0);
      this.test.title += ` (${points} points)`;
    });
  }
});
