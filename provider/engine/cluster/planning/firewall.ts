import type { Step } from "../step.js";
import type { PlanInput } from "./plan-input.js";

/** For after a machine has come or gone. Containers have no firewall. */
export const updatingFirewalls = ({ facts: { firewalls } }: PlanInput, after: readonly Step[]): Step[] =>
  firewalls ? [{ kind: "update-firewalls", firewalls, after }] : [];

/** It comes before all that needs the API, which the old rules may keep this machine from. */
export function updateStaleFirewalls({ facts: { firewalls, staleFirewalls = [] } }: PlanInput): Step[] {
  if (!firewalls || staleFirewalls.length === 0) return [];
  return [{ kind: "update-firewalls", firewalls, why: `the firewall of ${staleFirewalls.join(", ")} is out of date` }];
}
