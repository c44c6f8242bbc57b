import type { Operation } from "../../base/operation.js";
import { withDeadline } from "../../base/waiting.js";
import { readFirewallFacts } from "../../node/firewall-facts.js";
import type { Identity } from "../../spec/identity.js";
import type { KnownMachines } from "../../spec/machine.js";
import { addressesToApi } from "../local-network.js";
import { connectTo } from "./preflight.js";

const ANSWER_SECONDS = 15;

/** Whether the user's machine has an address that a control plane has not been told of. */
export async function hasUserMoved(
  identity: Identity,
  { desired, hostKeys }: KnownMachines,
  operation: Operation,
): Promise<boolean> {
  const controlPlanes = desired.filter(({ role, ssh }) => role === "control-plane" && ssh);
  const checks = controlPlanes.map((machine) =>
    withDeadline(operation.signal, ANSWER_SECONDS, "", async (signal) => {
      const facts = await readFirewallFacts(connectTo(machine, { ...hostKeys }, operation), signal);
      const now = [facts?.login?.address ?? [], (await addressesToApi(identity)).own].flat();
      return facts?.isOn === true && now.some((address) => !facts.settings?.logins.includes(address));
    }).catch(() => {
      // However a machine fails to answer, that must not fail a preview. `refresh` and `up` report it.
      operation.signal.throwIfAborted();
      return false;
    }),
  );
  return (await Promise.all(checks)).includes(true);
}
