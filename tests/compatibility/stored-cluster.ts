// What `up` stores for a cluster's arguments: the real planner, on the model.
import { openCluster } from "../../provider/engine/cluster/cluster.js";
import { premisesOf } from "../../provider/engine/cluster/premises.js";
import { componentsFile } from "../../provider/engine/cluster/steps/control-plane.js";
import { listedMachines, wantedCluster } from "../../provider/engine/cluster/wanted.js";
import { nodeContainer } from "../../provider/engine/hosts/docker/node-container.js";
import { keyOf } from "../../provider/engine/hosts/machines/machine.js";
import { tagOf } from "../../provider/engine/hosts/qemu/shares.js";
import { clusterSchema, mountsIn } from "../../provider/engine/spec/cluster.js";
import { parse } from "../../provider/engine/spec/validate.js";
import { componentInputs } from "../../provider/resources/providers/restarts.js";
import { checkAuthorities, checkMounts } from "../../provider/resources/providers/surroundings.js";
import { VERSION } from "../engine/cluster/model.js";
import { Run } from "../engine/cluster/run.js";
import { quietOperation } from "../support/operation.js";

const operation = quietOperation({ env: {}, projectDirectory: "/project" });

export const asStored = (value: unknown) => JSON.parse(JSON.stringify(value));

const byName = (items, pick) => Object.fromEntries([...items].map((item) => [item.name, pick(item)]));

/** Runs `up` with each of `programs` in turn. `record` is what a boot or an upgrade has left on the control planes. */
async function clusterAfter({ identity, programs, record }) {
  const run = new Run();
  const factsOf = run.facts.bind(run);
  const perform = run.model.perform.bind(run.model);
  run.model.perform = (step) => perform(step.dns ? { ...step, dns: { ...step.dns, machine: record?.machine } } : step);
  for (const args of programs) {
    const spec = parse(clusterSchema, args);
    // This driver opens with nothing to connect to, and is never called.
    const opened = await openCluster({ ...identity, driver: "qemu" }, VERSION, spec, operation);
    const asked = wantedCluster(spec, identity, run.established, operation.projectDirectory);
    const premises = await premisesOf({ ...opened, identity }, asked, operation);
    run.facts = (wanted, touched) => ({ ...factsOf(wanted, touched), ...premises });
    // What a driver tells of its hosts, which the model leaves out.
    run.watch = () => {
      for (const { name, role, cpus, memory, image, ssh } of premises.wanted.nodes) {
        const host = run.model.hosts.get(name);
        if (host) Object.assign(host, { limits: { cpus, memory }, image, machine: ssh && keyOf({ ssh }) });
        if (host && role === "control-plane") Object.assign(host.record, record);
      }
    };
    run.up(premises.wanted);
  }
  return run;
}

export async function storedBy(cluster) {
  const { identity, programs, record } = cluster;
  const { hosts, sidecars, components, settings, published, dns, nodes } = (await clusterAfter(cluster)).model;
  const args = programs.at(-1);
  const spec = parse(clusterSchema, args);
  const inputs = { ...args, __identity: identity, __secrets: [] };
  const file = components && componentsFile(components, record?.heldEtcd);
  const volume = { Labels: { "pulumi-localcluster.slot": "10" } };
  const labelsOf = (host) => nodeContainer(identity, "", volume, host, host.image).Labels;
  return asStored({
    records: byName(hosts.values(), (host) => host.record),
    owners: byName(hosts.values(), (host) => host.owner),
    nodes: Object.fromEntries(nodes),
    containerLabels: identity.engine && byName(hosts.values(), labelsOf),
    sidecars: byName(sidecars.values(), (sidecar) => sidecar.fingerprint),
    files: file && { [file.path]: JSON.parse(file.content) },
    settings,
    published,
    coredns: dns && [dns.corefile, dns.startedWith],
    machines: listedMachines(spec, identity.name),
    shareTags: mountsIn(spec).map(tagOf),
    inputs: {
      ...(await componentInputs({}, inputs, VERSION, operation)),
      __authorities: checkAuthorities(args, operation),
      __mounts: identity.engine && checkMounts(mountsIn(spec), inputs, operation),
    },
  });
}
