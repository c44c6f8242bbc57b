// What several control planes must survive. It is written once, for plain processes and for real nodes.
import { expect } from "chai";
import { converge } from "../../provider/engine/cluster/converge.js";
import { commonStateOf, desiredNode } from "../../provider/engine/cluster/desired-state.js";
import { etcdOn } from "../../provider/engine/cluster/observe.js";
import { COREDNS } from "../../provider/engine/kubernetes/coredns.js";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { parse } from "../../provider/engine/spec/validate.js";
import { hostContract } from "../engine/transport/contract.js";
import { eventually } from "../support/waiting.js";
import { briefly, CONFIG_MAPS, Driven, type Rig, type RigMaker } from "./driven.js";

export function haScenarios(makeRig: RigMaker) {
  const driven = new Driven(makeRig);
  const { full, write, namesAt, acknowledged } = driven;
  let rig: Rig;

  const up = (...names: string[]) => driven.up({ controlPlanes: names.map((name) => ({ name })) });
  /** As a `ClusterNode` does. */
  function upNode(name: string, status = (_: string) => undefined, isDesired = true) {
    const spec = parse(clusterSchema, {});
    const nodes = isDesired ? [desiredNode(full(name), "control-plane", spec.nodeDefaults, spec)] : [];
    const desired = { scope: "control-plane", owner: name, nodes, established: true, ...commonStateOf(spec) } as const;
    return converge(rig.cluster, desired, { ...rig.operation, status });
  }

  async function expectControlPlanes(...names: string[]) {
    const { driver } = rig.cluster;
    const hosts = await driver.hosts();
    const members = await etcdOn(rig.cluster, hosts[0]).members(briefly());
    expect(hosts.map(({ name }) => name)).to.deep.equal(names.map(full));
    expect(members.map(({ address, learner }) => [address, learner])).to.have.deep.members(
      hosts.map(({ addresses }) => [addresses[0], false]),
    );
    expect((await driver.endpoint.observe(briefly())).backends.map(({ name }) => name)).to.deep.equal(names.map(full));
    expect(await namesAt("/api/v1/nodes")).to.deep.equal(names.map(full));
    const dns = (await driven.send("GET", COREDNS)).spec;
    expect(dns.replicas).to.equal(Math.min(names.length, 2));
    const { startupProbe, readinessProbe, ports } = dns.template.spec.containers[0];
    const { path, port } = readinessProbe.httpGet;
    const number = ports.find(({ name }) => name === port)?.containerPort ?? port;
    expect(startupProbe.httpGet).to.include({ path, port: number });
    // A writer may be running, and a list cannot hold what is written after it.
    const earlier = [...acknowledged];
    expect(await namesAt(CONFIG_MAPS)).to.include.members(earlier);
  }

  before(async () => {
    rig = driven.rig;
    await up("a");
  });

  hostContract(() => rig.cluster.driver.host(full("c")));

  it("goes 1 → 3 → 1, without the first, and loses no acknowledged write", async () => {
    const counts = [];
    await driven.whileWriting(async () => {
      await up("a", "b", "c");
      counts.push(acknowledged.length);
      await expectControlPlanes("a", "b", "c");
      await up("c");
    });
    expect(counts[0]).to.be.within(1, acknowledged.length - 1);
    await expectControlPlanes("c");
  });

  it("takes a control plane that failed out of etcd again, with `deleteOnFailure`", async () => {
    const staticPods = [{ metadata: { name: "broken" }, spec: {} }];
    const failure = await driven
      .up({ controlPlanes: [{ name: "c" }, { name: "d", staticPods }], deleteOnFailure: true })
      .catch(String);
    expect(failure).to.include('staticPods: "broken" is not a valid Pod');
    await expectControlPlanes("c");
  });

  it("joins two control planes that are asked for at once, one after the other", async () => {
    const events: string[] = [];
    const join = async (name: string) => {
      await upNode(name, (text) => void (text.startsWith("joining") && events.push(`${name} joins`)));
      events.push(`${name} is in`);
    };
    await Promise.all([join("x"), join("y")]);
    const [first, second] = events[0] === "x joins" ? "xy" : "yx";
    expect([...new Set(events)]).to.deep.equal([
      `${first} joins`,
      `${first} is in`,
      `${second} joins`,
      `${second} is in`,
    ]);
    await expectControlPlanes("c", "x", "y");
  });

  it("takes away a control plane whose `ClusterNode` is deleted, and takes it in again", async () => {
    await upNode("y", undefined, false);
    await expectControlPlanes("c", "x");
    await upNode("y");
    await expectControlPlanes("c", "x", "y");
  });

  it("answers while any one of three is killed", async () => {
    for (const name of ["c", "x", "y"]) {
      await rig.kill(full(name));
      await eventually(true, write);
      await up("c");
    }
    await expectControlPlanes("c", "x", "y");
  });

  it("returns after all three are killed", async () => {
    const addresses = async () => (await rig.cluster.driver.hosts()).map((host) => host.addresses);
    const before = await addresses();
    await Promise.all(["c", "x", "y"].map((name) => rig.kill(full(name))));
    expect(await write().catch(() => false)).to.equal(false);
    await up("c");
    expect(await addresses()).to.deep.equal(before);
    await expectControlPlanes("c", "x", "y");
  });

  it("mends a control plane that was wiped", async () => {
    await rig.cluster.driver.remove(full("c"));
    await up("c");
    await expectControlPlanes("c", "x", "y");
  });

  it("destroys nothing once a majority is gone, and says how to recover", async () => {
    await Promise.all(["x", "y"].map((name) => rig.cluster.driver.remove(full(name))));
    const refusal = await up("c").catch(String);
    expect(refusal).to.include("Only 1 of 3 control planes").and.include("--force-new-cluster");
    expect((await rig.cluster.driver.hosts()).map(({ name }) => name)).to.deep.equal([full("c")]);
  });

  it("recovers its data by that advice", async () => {
    const host = rig.cluster.driver.host(full("c"));
    const edit = (script: string) =>
      host.run(["sed", "-i", script, "/etc/kubernetes/manifests/etcd.yaml"], { signal: briefly() });
    const [state] = await rig.cluster.driver.hosts();
    await edit("/^    - etcd$/a\\    - --force-new-cluster");
    await eventually(true, () => etcdOn(rig.cluster, state).isHealthy(briefly()));
    await edit("/--force-new-cluster/d");
    const isForced = async () =>
      (await host.run(["pgrep", "-f", "force-new-cluster"], { signal: briefly() })).code === 0;
    await eventually(false, isForced);
    await eventually(true, () => etcdOn(rig.cluster, state).isHealthy(briefly()));
    await up("c");
    await expectControlPlanes("c");
  });
}
