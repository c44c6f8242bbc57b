// The names that a host resolves: `extraHosts`, and those on a network of the user's. A mirror or a proxy may be one.
import { fingerprint } from "../../base/fingerprint.js";
import type { DesiredState } from "../desired-state.js";
import type { ObservedHost } from "../observe.js";
import type { Step } from "../step.js";
import { isPartlyJoined, type PlanInput } from "./plan-input.js";

/** Each comes after the last, and the first after `after`. A host that is yet to be made has no `found`. */
export function namingSteps(
  { extraHosts, network }: DesiredState,
  host: string,
  found?: ObservedHost,
  after: readonly Step[] = [],
): Step[] {
  const steps: Step[] = [];
  if (network !== found?.network) {
    const why = network
      ? `${host} is not on the network ${network}`
      : `${host} is still on the network ${found?.network}`;
    steps.push({ kind: "join-network", host, network, why, after });
  }
  const hash = extraHosts ? fingerprint(extraHosts) : "";
  if (hash !== (found?.record?.extraHosts ?? "")) {
    const why = `the extraHosts of ${host} differ from the program`;
    // The engine edits /etc/hosts when a container joins a network.
    steps.push({
      kind: "configure-extra-hosts",
      host,
      entries: extraHosts ?? [],
      hash,
      why,
      after: [...after, ...steps],
    });
  }
  return steps;
}

export const configureNames = (input: PlanInput): Step[] =>
  input.own
    .filter((host) => host.record && !isPartlyJoined(host) && !input.isLeaving(host))
    .flatMap((host) => namingSteps(input.desired, host.name, host));
