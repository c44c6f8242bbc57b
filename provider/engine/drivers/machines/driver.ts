import { messageOf, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { withDeadline } from "../../base/waiting.js";
import { program } from "../../node/paths.js";
import { installNodeFiles, runScript } from "../../node/scripts.js";
import { type KnownMachines, keyOf, type Machine } from "../../spec/machine.js";
import { bounded, execute, type Host } from "../../transport/host.js";
import type { ApiEndpoint, Driver, HostRequest, HostState, Power } from "../driver.js";
import type { DriverCluster } from "../factory.js";
import { MachineConnections, type Member } from "./connections.js";
import { endpointOf } from "./endpoint.js";
import { type CheckedMachine, runPreflightChecks } from "./preflight.js";
import { verifyMachines } from "./recognition.js";
import { type Claim, writeMachineRecord } from "./records.js";

function powerOf({ records }: Member): Power {
  if (!records) return "unreachable";
  if (!records.isWhole) return "missing";
  return records.stopped ? "stopped" : "running";
}

/** Hosts that are the user's own machines: those reached by SSH, or this one. A host is a machine with our claim. */
export class MachineDriver implements Driver {
  readonly endpoint: ApiEndpoint;
  readonly #connections: MachineConnections;
  readonly #checked = new Map<string, CheckedMachine>();

  constructor(
    private readonly cluster: Pick<DriverCluster, "identity" | "timeoutSeconds">,
    private readonly knownMachines: KnownMachines,
    private readonly operation: Operation,
  ) {
    const { clusterId, machines } = cluster.identity;
    this.#connections = new MachineConnections(clusterId, machines?.rosterKey ?? "", knownMachines, operation);
    this.endpoint = endpointOf(cluster.identity, this.#connections);
  }

  async hosts(): Promise<HostState[]> {
    const states = (await this.#connections.members()).map((member): HostState => {
      const { machine, addresses } = member;
      const { name, role, owner } = machine;
      return { name, role, owner, addresses, power: powerOf(member), machine: keyOf(machine), limits: {}, mounts: [] };
    });
    return states.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  }

  host(name: string): Host {
    const run: Host["run"] = async (argv, options) => (await this.#require(name)).host.run(argv, options);
    return bounded({ name, run }, this.cluster.timeoutSeconds);
  }

  async #find(name: string): Promise<Member | undefined> {
    return (
      this.#connections.member(name) ?? (await this.#connections.members()).find(({ machine }) => machine.name === name)
    );
  }

  async #require(name: string): Promise<Member> {
    const member = await this.#find(name);
    if (!member) throw new Error(`The machine of ${name} is not in the cluster.`);
    if (member.failure) throw member.failure;
    return member;
  }

  async #check(machines: readonly Machine[], operation: Operation): Promise<void> {
    const { identity } = this.cluster;
    const candidates = machines.map((machine) => ({ machine, host: this.#connections.hostOf(machine) }));
    const networking = { ...identity, virtualIp: identity.machines?.virtualIp };
    const checked = await runPreflightChecks(candidates, networking, operation);
    for (const each of checked) this.#checked.set(each.machine.name, each);
  }

  async preflight(operation: Operation): Promise<void> {
    const ours = (await this.#connections.members()).filter(({ records }) => records);
    const memberFor = (machine: Machine): Member | undefined =>
      ours.find((each) => keyOf(each.machine) === keyOf(machine));
    for (const machine of this.knownMachines.desired) {
      const holder = memberFor(machine)?.machine ?? machine;
      if (holder.owner !== machine.owner)
        throw new PermanentError(
          `ssh: ${keyOf(machine)} is another resource's node, ${holder.name}. Use another machine.`,
        );
    }
    await verifyMachines(this.#connections, this.knownMachines.desired, operation.signal);
    const unclaimed = this.knownMachines.desired.filter((machine) => !memberFor(machine));
    await this.#check(unclaimed, operation);
    // The logins may be new.
    await this.#connections.shareInventory(operation.signal);
  }

  async create({ name }: Pick<HostRequest, "name">, operation: Operation): Promise<void> {
    const { signal } = operation;
    const machine = this.knownMachines.desired.find((each) => each.name === name);
    if (!machine) throw new Error(`${name} has no machine.`);
    if (!this.#checked.has(name)) await this.#check([machine], operation);
    const { addresses, link } = this.#checked.get(name) as CheckedMachine;
    const { clusterId, name: cluster } = this.cluster.identity;
    const claim: Claim = { clusterId, cluster, name, role: machine.role, owner: machine.owner, addresses, link };
    const host = this.#connections.hostOf(machine);
    this.#connections.pinAsSuccessor(machine);
    await runScript(host, "machine-preflight/claim", [JSON.stringify({ claim })], signal);
    await installNodeFiles(host, "machine", signal);
    await writeMachineRecord(host, "whole", { isWhole: true }, signal);
    await this.#connections.shareInventory(signal);
  }

  async start(name: string, operation: Operation): Promise<void> {
    const { records } = await this.#require(name);
    // Claiming or resetting it was cut short. Once it is reset, it is claimed again if the program still has it.
    await (records?.isWhole ? this.#power(name, "on") : this.#reset(name, operation.signal));
  }

  #inTime<T>(name: string, task: (signal: AbortSignal) => Promise<T>, parent = this.operation.signal): Promise<T> {
    const { timeoutSeconds } = this.cluster;
    const reason = `${name} did not finish in ${timeoutSeconds} s. If it is only slow, raise timeoutSeconds.`;
    return withDeadline(parent, timeoutSeconds, reason, task);
  }

  /** The machine itself stays on. */
  async #power(name: string, position: "on" | "off"): Promise<void> {
    if (await this.#find(name))
      await this.#inTime(name, (signal) => execute(this.host(name), [program("power"), position], { signal }));
  }

  stop(name: string): Promise<void> {
    return this.#power(name, "off");
  }

  remove(name: string): Promise<void> {
    return this.#reset(name, this.operation.signal);
  }

  async #reset(name: string, parent: AbortSignal): Promise<void> {
    const member = await this.#find(name);
    if (!member) return;
    if (member.failure) {
      const advice = `If it comes back as a node, run \`sudo ${program("leave")}\` on it.`;
      this.operation.warn(
        `${name} is left as it is, since it cannot be reached. ${advice}\n${messageOf(member.failure)}`,
      );
    } else {
      await this.#inTime(name, (signal) => runScript(member.host, "machine/leave", [], signal), parent);
    }
    await this.#inTime(name, (signal) => this.#connections.forget(member, signal), parent);
    await this.#connections.members();
  }
}
