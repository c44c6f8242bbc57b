// What `up` stores for a cluster's arguments: the real `converge`, on the model.
import { openCluster } from "../../provider/engine/cluster/cluster.js";
import { desiredCluster, listedMachines } from "../../provider/engine/cluster/desired-state.js";
import { checkComponents } from "../../provider/engine/cluster/inputs/components.js";
import { checkAuthorities, checkMounts } from "../../provider/engine/cluster/inputs/environment.js";
import { runContextOf } from "../../provider/engine/cluster/run-context.js";
import { componentsFile } from "../../provider/engine/cluster/steps/control-plane.js";
import { nodeContainer } from "../../provider/engine/drivers/docker/node-container.js";
import { tagOf } from "../../provider/engine/drivers/qemu/shares.js";
import { clusterSchema, mountsIn } from "../../provider/engine/spec/cluster.js";
import { parse } from "../../provider/engine/spec/validate.js";
import { writeInputs } from "../../provider/resources/state/local-cluster.js";
import { VERSION } from "../engine/cluster/model.js";
import { Run } from "../engine/cluster/run.js";
import { quietOperation } from "../support/operation.js";

const operation = quietOperation({ env: {}, projectDirectory: "/project" });

export const asStored = (value: unknown) => JSON.parse(JSON.stringify(value));

const byName = (items, pick) => Object.fromEntries([...items].map((item) => [item.name, pick(item)]));

/** Runs `up` with each of `programs` in turn. `record` is what a boot or an upgrade has left on the control planes. */
async function clusterAfter({ identity, programs, record }) {
  const run = Object.assign(new Run(), { identity });
  run.watch = () => {
    for (const host of run.model.hosts.values()) if (host.role === "control-plane") Object.assign(host.record, record);
  };
  for (const args of programs) {
    const spec = parse(clusterSchema, args);
    // This driver opens with nothing to connect to, and is never called.
    const opened = await openCluster({ ...identity, driver: "qemu" }, VERSION, spec, operation);
    const asked = desiredCluster(spec, identity, run.established, operation.projectDirectory);
    const runContext = await runContextOf({ ...opened, identity }, asked, operation);
    run.runContext = () => ({ ...runContext, nodeFiles: run.model.nodeFiles });
    await run.up(runContext.desired);
  }
  return run;
}

export async function storedBy(cluster) {
  const { identity, programs, record } = cluster;
  const { hosts, sidecars, components, settings, published, dns, nodes } = (await clusterAfter(cluster)).model;
  const args = programs.at(-1);
  const spec = parse(clusterSchema, args);
  const inputs = { args, identity, version: VERSION };
  const checked = {
    ...(await checkComponents(inputs, undefined, operation)),
    authoritiesHash: checkAuthorities(args, operation),
    mountsHash: identity.engine && (await checkMounts(mountsIn(spec), inputs, operation)),
  };
  const file = components && componentsFile(components, record?.heldEtcd);
  const volume = { Labels: { "pulumi-localcluster.slot": "10" } };
  const labelsOf = (host) => nodeContainer(identity, "", { volume }, host, host.image).Labels;
  return asStored({
    // Release 0.1 gave the node's files no version.
    records: byName(hosts.values(), (host) => ({ ...host.record, files: undefined })),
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
    // Release 0.1 had no outline of the addons.
    inputs: { ...writeInputs({}, checked), addonOutline: undefined },
  });
}
