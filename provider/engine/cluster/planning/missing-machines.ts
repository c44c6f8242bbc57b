import { refuseDataLoss } from "../../base/data-loss.js";
import { describeData } from "../../kubernetes/volumes.js";
import { consentIn } from "./data-guard.js";
import type { PlanInput } from "./plan-input.js";

/**
 * A machine that answers without our claim was reinstalled, or is another at the same address. Then the node's data is
 * still somewhere, and a new node of its name would give its claims empty folders.
 */
export function guardMissingMachines(input: PlanInput): void {
  const { facts, observed } = input;
  if (facts.hostType !== "machine") return;
  const losses = (observed.api?.claims ?? []).flatMap((data) =>
    data.node && input.kubeNode(data.node) && !input.host(data.node)
      ? `ssh: ${data.node} holds ${describeData(data)}, but the machine at its address is no longer that node.`
      : [],
  );
  refuseDataLoss(
    consentIn(input),
    losses,
    "Give ssh the address that it has now. If it was reinstalled, run `kubectl delete node` for it, or set allowDataLoss.",
  );
}
