// Tells which node a machine is by our claim on it. How it is reached says nothing. Nothing here changes a machine.
import { InputError, messageOf, PermanentError } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import type { Identity } from "../../spec/identity.js";
import { formerly, isAsBefore, type KnownMachines, keyOf, type Machine } from "../../spec/machine.js";
import { readFile } from "../../transport/host.js";
import { MachineConnections, type Member } from "./connections.js";
import { claimedByAnotherCluster } from "./preflight.js";
import { readRecords } from "./records.js";

const UNCHANGED = "No machine was changed.";

/** A cloned VM has the claim, the host keys and the machine-id of its original, but not its boot. */
async function isCopyOf(original: Member, found: Member, signal: AbortSignal): Promise<boolean> {
  const [one, other] = await Promise.all(
    [original, found].map(({ host }) => readFile(host, "/proc/sys/kernel/random/boot_id", signal)),
  );
  return one !== other;
}

async function lacksAddress({ host, addresses }: Member, signal: AbortSignal): Promise<boolean> {
  const { code, stdout } = await host.run(["ip", "-oneline", "address", "show", "to", addresses[0]], { signal });
  return code === 0 && stdout.trim() === "";
}

/** Why `found`, which has a claim and answers for `desired`, may not be the node that its claim names. */
async function mismatchProblem(
  desired: Machine,
  found: Member,
  connections: MachineConnections,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { knownMachines } = connections;
  const [key, { name }] = [keyOf(desired), found.machine];
  const isAnotherNode = name !== desired.name && knownMachines.desired.some((each) => each.name === name);
  if (isAnotherNode && isAsBefore(desired, knownMachines))
    return `ssh: ${key} led to ${desired.name}, and now leads to ${name}. Give each node the address of its own machine.`;
  const before = formerly(found.machine, knownMachines);
  const original = before && (await connections.inspect(before));
  if (original?.records && original.machine.name === name && (await isCopyOf(original, found, signal)))
    return `ssh: ${key} is a copy of ${name}, which still runs at ${keyOf(original.machine)}. Use that, or shut it down.`;
  const rejoins = desired.address !== undefined && !found.addresses.includes(desired.address);
  if (name !== desired.name || rejoins || !found.records?.isWhole || !(await lacksAddress(found, signal)))
    return undefined;
  return (
    `address: ${key} has the data of ${name}, but not its address ${found.addresses[0]}. It may be a copy. ` +
    "Give it that address back, or set address to one that it has, for the node to join anew."
  );
}

/** Throws unless each desired machine that has our claim is the only one with it, and is where it was meant to be. */
export async function verifyMachines(
  connections: MachineConnections,
  desired: readonly Machine[],
  signal: AbortSignal,
): Promise<void> {
  const found = await Promise.all(desired.map((machine) => connections.inspect(machine)));
  const mismatches = desired.map(async (machine, index) => {
    const member = found[index];
    if (!member?.records) return undefined;
    const { name } = member.machine;
    const duplicate = found.slice(0, index).find((each) => each?.records && each.machine.name === name);
    if (duplicate)
      return `ssh: ${keyOf(duplicate.machine)} and ${keyOf(machine)} are both ${name}. Give each node its own machine.`;
    return mismatchProblem(machine, member, connections, signal);
  });
  const problems = (await Promise.all(mismatches)).flatMap((problem) => problem ?? []);
  if (problems.length > 0) throw new InputError([...problems, UNCHANGED]);
}

/** For each desired machine, the node of this cluster that it is, if any. Throws when that cannot be told. */
export async function recognise(
  { clusterId, machines }: Identity,
  knownMachines: KnownMachines,
  operation: Operation,
): Promise<(Machine | undefined)[]> {
  const connections = new MachineConnections(clusterId, machines?.rosterKey ?? "", knownMachines, operation);
  const nodes = knownMachines.desired.map(async (machine) => {
    const found = await connections.inspect(machine);
    if (found?.failure) {
      const unknown = `So it is not known whether ${keyOf(machine)} is one of the cluster's machines. ${UNCHANGED}`;
      throw new PermanentError(`${messageOf(found.failure)}\n${unknown}`, { cause: found.failure });
    }
    const claim = found ? undefined : (await readRecords(connections.hostOf(machine), operation.signal)).claim;
    if (claim) throw claimedByAnotherCluster(machine, claim);
    return found?.machine;
  });
  const recognised = await Promise.all(nodes);
  const ours = recognised.filter((node) => node !== undefined);
  await verifyMachines(connections, ours, operation.signal);
  return recognised;
}
