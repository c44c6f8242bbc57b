import { isDeepStrictEqual } from "node:util";
import { messageOf, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { withDeadline } from "../../base/waiting.js";
import { installNodeFiles } from "../../node/node-files.js";
import { PATHS, program } from "../../node/paths.js";
import { runScript } from "../../node/scripts.js";
import { type KnownMachines, keyOf, type Machine } from "../../spec/machine.js";
import { bounded, execute, type Host, writeFiles } from "../../transport/host.js";
import type { Backend, Driver, GatewayState, HostRequest, HostState, Power } from "../driver.js";
import { type MachineCluster, MachineDriver } from "../machine-driver.js";
import { MachineConnections, type Member } from "./connections.js";
import { keepalivedConfiguration } from "./keepalived.js";
import { type Admitted, admit } from "./preflight.js";
import { requireGenuine } from "./recognition.js";
import { type Claim, writeMachineRecord } from "./records.js";

const KEEPALIVED = { unit: "localcluster-keepalived", file: `${PATHS.settings}/keepalived.conf` };

function powerOf({ notes }: Member): Power {
  if (!notes) return "unreachable";
  if (!notes.isWhole) return "missing";
  return notes.stopped ? "stopped" : "running";
}

/** Hosts that are the user's own machines: those reached by SSH, or this one. A host is a machine with our claim. */
export class OwnMachineDriver extends MachineDriver implements Driver {
  readonly #fleet: MachineConnections;
  readonly #admitted = new Map<string, Admitted>();

  constructor(
    cluster: MachineCluster,
    private readonly knownMachines: KnownMachines,
    operation: Operation,
  ) {
    super(cluster, operation);
    const { clusterId, machines } = cluster.identity;
    this.#fleet = new MachineConnections(clusterId, machines?.rosterKey ?? "", knownMachines, operation);
  }

  async hosts(): Promise<HostState[]> {
    const states = (await this.#fleet.members()).map((member): HostState => {
      const { machine, addresses } = member;
      const { name, role, owner } = machine;
      return { name, role, owner, addresses, power: powerOf(member), machine: keyOf(machine), limits: {}, mounts: [] };
    });
    return states.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  }

  /** There is none to stop. What stands for it is the list of backends that all control planes agree on. */
  async gateway(): Promise<GatewayState> {
    const [first = [], ...others] = (await this.#fleet.members()).flatMap(({ notes }) =>
      notes?.backends ? [notes.backends] : [],
    );
    return { power: "running", backends: others.every((each) => isDeepStrictEqual(each, first)) ? first : [] };
  }

  host(name: string): Host {
    const run: Host["run"] = async (argv, options) => (await this.#require(name)).host.run(argv, options);
    return bounded({ name, run }, this.cluster.timeoutSeconds);
  }

  async #find(name: string): Promise<Member | undefined> {
    return this.#fleet.member(name) ?? (await this.#fleet.members()).find(({ machine }) => machine.name === name);
  }

  async #require(name: string): Promise<Member> {
    const member = await this.#find(name);
    if (!member) throw new Error(`The machine of ${name} is not in the cluster.`);
    if (member.failure) throw member.failure;
    return member;
  }

  async #examine(machines: readonly Machine[], operation: Operation): Promise<void> {
    const { identity } = this.cluster;
    const candidates = machines.map((machine) => ({ machine, host: this.#fleet.hostOf(machine) }));
    for (const each of await admit(candidates, { ...identity, virtualIp: identity.machines?.virtualIp }, operation)) {
      this.#admitted.set(each.machine.name, each);
    }
  }

  async admit(operation: Operation): Promise<void> {
    const ours = (await this.#fleet.members()).filter(({ notes }) => notes);
    const memberFor = (machine: Machine): Member | undefined =>
      ours.find((each) => keyOf(each.machine) === keyOf(machine));
    for (const machine of this.knownMachines.desired) {
      const holder = memberFor(machine)?.machine ?? machine;
      if (holder.owner !== machine.owner)
        throw new PermanentError(
          `ssh: ${keyOf(machine)} is another resource's node, ${holder.name}. Use another machine.`,
        );
    }
    await requireGenuine(this.#fleet, this.knownMachines.desired, operation.signal);
    await this.#examine(
      this.knownMachines.desired.filter((machine) => !memberFor(machine)),
      operation,
    );
    // The logins may be new.
    await this.#fleet.shareInventory(operation.signal);
  }

  /** Each machine is prepared by itself, once it is ours. */
  async prepare(): Promise<void> {}

  async create({ name }: Pick<HostRequest, "name">, operation: Operation): Promise<void> {
    const { signal } = operation;
    const machine = this.knownMachines.desired.find((each) => each.name === name);
    if (!machine) throw new Error(`${name} has no machine.`);
    if (!this.#admitted.has(name)) await this.#examine([machine], operation);
    const { addresses, link } = this.#admitted.get(name) as Admitted;
    const { clusterId, name: cluster } = this.cluster.identity;
    const claim: Claim = { clusterId, cluster, name, role: machine.role, owner: machine.owner, addresses, link };
    const host = this.#fleet.hostOf(machine);
    this.#fleet.pinAsSuccessor(machine);
    await runScript(host, "machine-admission/claim", [JSON.stringify({ claim })], signal);
    await installNodeFiles(host, "machine", signal);
    await writeMachineRecord(host, "whole", { isWhole: true }, signal);
    await this.#fleet.shareInventory(signal);
  }

  async start(name: string, operation: Operation): Promise<void> {
    const { notes } = await this.#require(name);
    // Its taking or its leaving was cut short. Once it has left, it is taken anew if it is wanted.
    await (notes?.isWhole ? this.resume(name) : this.#leave(name, operation.signal));
  }

  async recreate(): Promise<void> {}

  async configureGateway(backends: readonly Backend[], { signal }: Operation): Promise<void> {
    const { clusterId, machines } = this.cluster.identity;
    const virtualIp = machines?.virtualIp;
    const planes = (await this.#fleet.members()).filter(
      ({ machine, notes }) => machine.role === "control-plane" && notes?.isWhole,
    );
    for (const { machine, host, notes, addresses } of planes) {
      const serves = backends.some(({ name }) => name === machine.name);
      if (virtualIp && serves) {
        const peers = backends.flatMap(({ name, address }) => (name === machine.name ? [] : address));
        const content = keepalivedConfiguration({
          clusterId,
          virtualIp,
          link: notes?.claim?.link ?? "",
          address: addresses[0],
          peers,
        });
        await writeFiles(host, [{ path: KEEPALIVED.file, content }], signal);
        await execute(host, ["systemctl", "--quiet", "enable", KEEPALIVED.unit], { signal });
        await execute(host, ["systemctl", "reload-or-restart", KEEPALIVED.unit], { signal });
      } else if (virtualIp) {
        await execute(host, ["systemctl", "--quiet", "disable", "--now", KEEPALIVED.unit], { signal });
        await execute(host, ["rm", "-f", KEEPALIVED.file], { signal });
      }
      await writeMachineRecord(host, "backends", { backends }, signal);
    }
  }

  #inTime(
    name: string,
    task: (signal: AbortSignal) => Promise<unknown>,
    parent = this.operation.signal,
  ): Promise<unknown> {
    const { timeoutSeconds } = this.cluster;
    return withDeadline(
      parent,
      timeoutSeconds,
      `${name} did not finish in ${timeoutSeconds} s. If it is only slow, raise timeoutSeconds.`,
      task,
    );
  }

  /** The machine itself stays on. */
  async #power(name: string, position: "on" | "off"): Promise<void> {
    if (await this.#find(name))
      await this.#inTime(name, (signal) => execute(this.host(name), [program("power"), position], { signal }));
  }

  resume(name: string): Promise<void> {
    return this.#power(name, "on");
  }

  stop(name: string): Promise<void> {
    return this.#power(name, "off");
  }

  async pause(): Promise<void> {
    throw new PermanentError('state: a machine cannot be paused. Use "stopped".');
  }

  remove(name: string): Promise<void> {
    return this.#leave(name, this.operation.signal);
  }

  async #leave(name: string, parent: AbortSignal): Promise<void> {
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
    await this.#inTime(name, (signal) => this.#fleet.forget(member, signal), parent);
    await this.#fleet.members();
  }
}
