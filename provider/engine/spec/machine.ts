import type { Disk } from "./devices.js";
import type { Role } from "./node.js";
import { machineKey, type SshAccess } from "./ssh.js";

/** One of the user's machines, and the node that it is to be. It is stored: add to it, never rename. */
export interface Machine {
  readonly name: string;
  readonly role: Role;
  readonly owner: string;
  /** Absent for the machine that this runs on. */
  readonly ssh?: SshAccess;
  readonly address?: string;
  readonly disks: readonly Disk[];
}

/** The key that each machine last showed, as "type base64", by `machineKey`. */
export type HostKeyPins = Record<string, string>;

/** The machines that a resource knows of by itself. */
export interface KnownMachines {
  readonly desired: readonly Machine[];
  /** Those that it had, and its cluster's control planes. */
  readonly others: readonly Machine[];
  /** It gains the keys that are seen for the first time, and loses those of machines that are removed. */
  readonly hostKeys: HostKeyPins;
}

/** How it is reached, which may change. Its claim says which node it is. */
export const keyOf = ({ ssh }: Pick<Machine, "ssh">): string => (ssh ? machineKey(ssh) : "this machine");

export const isAsBefore = (machine: Machine, { others }: KnownMachines): boolean =>
  others.some((each) => each.name === machine.name && keyOf(each) === keyOf(machine));

/** The other way by which the node of this name was reached. */
export const formerly = (machine: Machine, { others }: KnownMachines): Machine | undefined =>
  others.find((each) => each.name === machine.name && keyOf(each) !== keyOf(machine));
