// Whether an edit to a `ClusterNode`'s `ssh` leads to another machine.

import { InputError } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { factoryOf } from "../../engine/drivers/index.js";
import type { Identity } from "../../engine/spec/identity.js";
import { type KnownMachines, keyOf, type Machine } from "../../engine/spec/machine.js";

/** Asks the machine. `knownMachines` is the node's as it was, and `machine` is absent while the way to it is unknown. */
export async function isAnotherMachine(
  identity: Identity,
  { desired: others, hostKeys }: KnownMachines,
  machine: Machine | undefined,
  operation: Operation,
): Promise<boolean> {
  if (!machine) {
    operation.warn("ssh: it is not known yet. If it leads to another machine, the node will be replaced.");
    return false;
  }
  const factory = await factoryOf(identity.driver);
  const [node] = (await factory.recognise?.(identity, { desired: [machine], others, hostKeys }, operation)) ?? [];
  if (node && node.owner !== machine.owner)
    throw new InputError([`ssh: ${keyOf(machine)} is another resource's node, ${node.name}. Use another machine.`]);
  return !node;
}
