// An upgrade of this package brings new scripts and a new agent to the nodes that exist.
import type { Step } from "../step.js";
import { isPartlyJoined, type PlanInput } from "./plan-input.js";

/** Later steps run the scripts on any resource's nodes. A node that is about to go must not stand in the way. */
export function updateNodeFiles(input: PlanInput): Step[] {
  return input.observed.hosts
    .filter((host) => host.record && host.record.files !== input.facts.nodeFiles)
    .filter((host) => !isPartlyJoined(host) && !input.isLeaving(host))
    .map(({ name }) => ({
      kind: "update-node-files",
      host: name,
      why: `${name} has the scripts of another release of this package`,
    }));
}
