// Finds a cluster's machines: those that the resource knows, and through its control planes' inventories, all the others.
import { isDeepStrictEqual } from "node:util";
import { PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { withDeadline } from "../../base/waiting.js";
import { PATHS } from "../../node/paths.js";
import { formerly, type KnownMachines, keyOf, type Machine } from "../../spec/machine.js";
import { execute, type Host } from "../../transport/host.js";
import { decryptEntry, encryptEntry, type InventoryEntry } from "./inventory.js";
import { connectTo } from "./preflight.js";
import { type MachineRecords, readRecords, writeMachineRecord } from "./records.js";

const ANSWER_SECONDS = 90;

/** A machine that is ours, or that does not answer and may be. */
export interface Member {
  readonly machine: Machine;
  readonly host: Host;
  readonly addresses: readonly [string, ...string[]];
  readonly records?: MachineRecords;
  readonly failure?: Error;
}

export const isCompleteControlPlane = ({ machine, records }: Member): boolean =>
  machine.role === "control-plane" && Boolean(records?.isWhole);

/** The name of a file on a control plane, which has to stay as it is. */
const inventoryRecordOf = (name: string): string => `roster-${name}`;
const successorPin = (machine: Machine): string => `${machine.name} at ${keyOf(machine)}`;

export class MachineConnections {
  readonly #hosts = new Map<string, Host>();
  /** One that did not answer is not waited for again in this run. */
  readonly #failures = new Map<string, Error>();
  readonly #removed = new Set<string>();
  readonly #repinned = new Set<string>();
  #members: readonly Member[] = [];

  constructor(
    private readonly clusterId: string,
    private readonly inventoryKey: string,
    readonly knownMachines: KnownMachines,
    private readonly operation: Operation,
  ) {}

  hostOf(machine: Machine, hostKeys = this.knownMachines.hostKeys): Host {
    const key = keyOf(machine);
    const host = this.#hosts.get(key) ?? connectTo(machine, hostKeys, this.operation);
    this.#hosts.set(key, host);
    return host;
  }

  /** As it was last seen. */
  member(name: string): Member | undefined {
    return this.#members.find(({ machine }) => machine.name === name);
  }

  /** Nothing for a machine that answers, and is not ours. */
  async inspect(machine: Machine): Promise<Member | undefined> {
    return (await this.#inspect({ machine }))[0];
  }

  /** A new machine that takes over a node's name does not inherit its pin, even if the run is cut short. */
  pinAsSuccessor(machine: Machine): void {
    const { hostKeys } = this.knownMachines;
    const pin = hostKeys[keyOf(machine)];
    if (pin && formerly(machine, this.knownMachines)) hostKeys[successorPin(machine)] = pin;
  }

  /** Any machine can show a claim. So a node's pin follows it to a new address, where the next login checks it. */
  #carryPin(node: Machine): void {
    const { desired, hostKeys } = this.knownMachines;
    const [key, before] = [keyOf(node), formerly(node, this.knownMachines)];
    const pin = before && hostKeys[keyOf(before)];
    const isTrusted = [pin, hostKeys[successorPin(node)]].includes(hostKeys[key]) || this.#repinned.has(key);
    if (!pin || isTrusted || !desired.some((each) => keyOf(each) === key)) return;
    this.#repinned.add(key);
    hostKeys[key] = pin;
    this.#hosts.delete(key);
  }

  async #inspect(entry: Partial<InventoryEntry> & { machine: Machine }): Promise<Member[]> {
    const { machine, addresses = [""], hostKeys } = entry;
    const [key, host] = [keyOf(machine), this.hostOf(machine, hostKeys)];
    try {
      if (this.#failures.has(key)) throw this.#failures.get(key);
      const reason = `${machine.name} did not answer in ${ANSWER_SECONDS} s.`;
      const records = await withDeadline(this.operation.signal, ANSWER_SECONDS, reason, (signal) =>
        readRecords(host, signal),
      );
      if (records.claim?.clusterId !== this.clusterId) return [];
      const { name, role, owner } = records.claim;
      const node = { ...machine, name, role, owner };
      this.#carryPin(node);
      if (this.#hosts.get(key) !== host) return await this.#inspect(entry);
      return [{ machine: node, host, records, addresses: records.claim.addresses }];
    } catch (failure) {
      if (!(failure instanceof PermanentError) || this.operation.signal.aborted) throw failure;
      this.#failures.set(key, failure);
      return this.#removed.has(key) ? [] : [{ machine, host, addresses, failure }];
    }
  }

  #inventoryOf({ records }: Member): InventoryEntry[] {
    return records?.inventory.flatMap((entry) => decryptEntry(entry, this.inventoryKey) ?? []) ?? [];
  }

  async members(): Promise<readonly Member[]> {
    const firstOfEach = <T>(items: readonly T[], key: (item: T) => string): T[] =>
      [...new Map(items.toReversed().map((item) => [key(item), item])).values()].reverse();
    const known = firstOfEach([...this.knownMachines.desired, ...this.knownMachines.others], keyOf);
    const direct = (await Promise.all(known.map((machine) => this.#inspect({ machine })))).flat();
    const inventory = firstOfEach(
      direct.flatMap((member) => this.#inventoryOf(member)),
      ({ machine }) => keyOf(machine),
    );
    const indirect = inventory.filter(({ machine }) => !known.some((each) => keyOf(each) === keyOf(machine)));
    const all = [...direct, ...(await Promise.all(indirect.map((entry) => this.#inspect(entry)))).flat()];
    const placed = all.map((member) => {
      const entry = member.failure && inventory.find(({ machine }) => keyOf(machine) === keyOf(member.machine));
      if (!entry) return member;
      // Another resource's arguments do not tell the name that a node has kept.
      const { name } = this.knownMachines.desired.includes(member.machine) ? member.machine : entry.machine;
      return { ...member, machine: { ...member.machine, name }, addresses: entry.addresses };
    });
    // A machine may be known by an old address too, at which it no longer answers.
    const answering = placed.toSorted((a, b) => Number(!a.records) - Number(!b.records));
    this.#members = firstOfEach(answering, ({ machine }) => machine.name);
    return this.#members;
  }

  /** Gives each control plane the entries that it lacks, and this resource's own as they are now. */
  async shareInventory(signal: AbortSignal): Promise<void> {
    const members = (await this.members()).filter(({ machine }) => machine.ssh);
    const entries = members.flatMap((member) => this.#inventoryOf(member));
    for (const controlPlane of members.filter(isCompleteControlPlane)) {
      const kept = this.#inventoryOf(controlPlane);
      for (const { machine, addresses, records } of members) {
        const ofIt = (entry: InventoryEntry): boolean => entry.machine.name === machine.name;
        const isOwn = records && this.knownMachines.desired.some((each) => keyOf(each) === keyOf(machine));
        const entry = isOwn
          ? { machine, addresses, hostKeys: this.knownMachines.hostKeys }
          : (kept.find(ofIt) ?? entries.find(ofIt));
        if (!entry || isDeepStrictEqual(JSON.parse(JSON.stringify(entry)), kept.find(ofIt))) continue;
        const record = { sealed: encryptEntry(entry, this.inventoryKey) };
        await writeMachineRecord(controlPlane.host, inventoryRecordOf(machine.name), record, signal);
      }
    }
  }

  async forget({ machine }: Member, signal: AbortSignal): Promise<void> {
    const key = keyOf(machine);
    this.#removed.add(key);
    // It may come back with a new system, and a new key.
    if (!this.knownMachines.desired.some((each) => keyOf(each) === key)) delete this.knownMachines.hostKeys[key];
    const controlPlanes = this.#members.filter((each) => each.machine.role === "control-plane" && each.records);
    const argv = ["rm", "-f", `${PATHS.machine}/${inventoryRecordOf(machine.name)}`];
    await Promise.all(controlPlanes.map(({ host }) => execute(host, argv, { signal })));
  }
}
