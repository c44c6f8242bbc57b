import { connectTo } from "../../hosts/machines/admission.js";
import type { Reach } from "../../hosts/machines/machine.js";
import type { Identity } from "../../identity.js";
import type { Operation } from "../../operation.js";
import { readFirewallFacts } from "../../preparation/firewall-facts.js";
import { withDeadline } from "../../waiting.js";
import { addressesToApi } from "./wanted.js";

const ANSWER_SECONDS = 15;

/** Whether the user's machine has an address that a control plane has not been told of. No answer means no. */
export async function hasUserMoved(
  identity: Identity,
  { wanted, hostKeys }: Reach,
  operation: Operation,
): Promise<boolean> {
  const planes = wanted.filter(({ role, ssh }) => role === "control-plane" && ssh);
  const looks = planes.map((machine) =>
    withDeadline(operation.signal, ANSWER_SECONDS, "", async (signal) => {
      const facts = await readFirewallFacts(connectTo(machine, { ...hostKeys }, operation), signal);
      const now = [facts?.login?.address ?? [], (await addressesToApi(identity)).own].flat();
      return facts?.isOn === true && now.some((address) => !facts.settings?.logins.includes(address));
    }).catch(() => false),
  );
  return (await Promise.all(looks)).includes(true);
}
