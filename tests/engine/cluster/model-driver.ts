// A `Driver` whose hosts are the model's.
import type { DesiredNode } from "../../../provider/engine/cluster/desired-state.js";
import type { Driver } from "../../../provider/engine/drivers/driver.js";
import { program } from "../../../provider/engine/node/paths.js";
import { UNFINISHED } from "../../../provider/engine/node/record.js";
import { keyOf } from "../../../provider/engine/spec/machine.js";
import { type Model, need } from "./model.js";
import type { Scheduler } from "./scheduler.js";

const GATEWAY = "gateway";

/** The node's scripts that the real steps run. */
const SCRIPTS = {
  *[program("record")]({ record }, ...entries) {
    for (let at = 0; at < entries.length; at += 2) {
      if (at > 0) yield;
      record[entries[at]] = entries[at + 1];
    }
  },
  *[program("suspend")]({ record }, state) {
    if (state === "off") return void delete record.suspended;
    record.suspended = UNFINISHED;
    yield;
    record.suspended = "yes";
  },
};

/** Like a real one, it serves one run, and is opened with the machines and the image of that run's `nodes`. */
export function modelDriver(model: Model, scheduler: Scheduler, nodes: readonly DesiredNode[]): Driver {
  const { hosts, sidecars } = model;
  const prepared = { atAll: false, forHosts: false };
  const nodeNamed = (name: string) => nodes.find((node) => node.name === name);
  const scheduled =
    (effects) =>
    (...args) =>
      scheduler.run(`${effects.name} ${args[0]?.name ?? args[0]}`, () => effects(...args));

  function boot(host, { limits, mounts, gpus } = { limits: {}, mounts: [] }) {
    Object.assign(host, { power: "running", limits, mounts, gpus, image: nodeNamed(host.name)?.image });
  }

  function freeAddress() {
    const taken = new Set(model.peers);
    for (let slot = 10; ; slot++) if (!taken.has(`10.0.0.${slot}`)) return `10.0.0.${slot}`;
  }

  const changes = {
    prepare(forHosts) {
      Object.assign(prepared, { atAll: true, forHosts: forHosts || prepared.forHosts });
    },
    *create({ name, role, owner, ...options }) {
      need(prepared.forHosts, "the node image");
      const node = nodeNamed(name);
      const host = {
        ...{ name, role, owner, power: "missing", limits: {}, mounts: [], images: {} },
        addresses: [node.address ?? freeAddress()],
        machine: node.ssh && keyOf(node),
        record: { files: model.nodeFiles },
      };
      hosts.set(name, host);
      yield;
      boot(host, options);
    },
    start(name, _operation, options) {
      const host = hosts.get(name);
      need(prepared.atAll, "the network");
      need(host.power !== "unreachable", "a machine that answers");
      if (host.power === "missing") boot(host, options);
      else host.power = "running";
    },
    *recreate(name, options) {
      const host = hosts.get(name);
      need(prepared.atAll, "the network");
      Object.assign(host, { power: "missing", network: undefined });
      host.isStarting = model.hasSlowEtcd;
      yield;
      boot(host, options);
    },
    joinNetwork(name, network) {
      need(hosts.get(name).power === "running", "a host that runs");
      hosts.get(name).network = network;
    },
    stop(name) {
      (sidecars.get(name) ?? hosts.get(name)).power = "stopped";
    },
    *remove(name) {
      if (name === GATEWAY) model.gateway = { power: "missing", backends: [] };
      if (sidecars.delete(name) || !hosts.has(name)) return;
      hosts.get(name).power = "missing";
      yield;
      hosts.delete(name);
    },
  };

  function configureEndpoint(backends) {
    need(prepared.atAll || model.gateway.power === "running", "the gateway's image");
    model.gateway = { power: "running", backends };
  }

  async function run(name: string, [command, ...args]: string[]) {
    const host = hosts.get(name);
    if (command === "df") return { code: 0, stdout: `Avail\n${host.freeMebibytes ?? 10_000}\n`, stderr: "" };
    await scheduler.run(`${command} on ${name}`, () => {
      need(host?.power === "running", "a host that runs");
      return SCRIPTS[command](host, ...args);
    });
    return { code: 0, stdout: "", stderr: "" };
  }

  return {
    hosts: async () => [...hosts.values()],
    endpoint: { name: GATEWAY, configure: scheduled(configureEndpoint) },
    sidecars: { list: async () => [...sidecars.values()] },
    host: (name) => ({ name, run: (argv) => run(name, argv) }),
    ...Object.fromEntries(Object.entries(changes).map(([method, effects]) => [method, scheduled(effects)])),
  };
}
