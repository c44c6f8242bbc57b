import { PermanentError } from "../../base/errors.js";
import type { Step } from "../step.js";
import { dnsOn } from "./configure.js";
import { START_OVER } from "./guards.js";
import { hasJoined, isPartlyJoined, type PlanInput } from "./plan-input.js";
import { hostsFor, joinWorker } from "./scale-up.js";

/** The first control plane, with the workers joining as soon as it answers. */
export function bootstrap(input: PlanInput): Step[] {
  const { desired, own, controlPlanes } = input;
  if (!input.holdsClusterLock || controlPlanes.some(hasJoined)) return [];
  const first = desired.nodes.find(({ role }) => role === "control-plane");
  const { settings, registryConfig } = desired;
  if (desired.established || !first || !settings) {
    throw new PermanentError(`No control plane has its data any more. Nothing was removed. ${START_OVER}`);
  }

  const unusable = own.filter((host) => isPartlyJoined(host) || hasJoined(host) || input.isLeaving(host));
  if (unusable.length > 0) return unusable.map(({ name }) => ({ kind: "remove-host", host: name }));

  const controlPlane = input.controlPlaneFor();
  const { steps, readyFor } = hostsFor(input, desired.nodes);
  const prepare: Step = steps[0] ?? { kind: "prepare", forHosts: false };
  const route: Step = { kind: "configure-endpoint", backends: [first.name], after: [prepare, ...readyFor(first)] };
  const init: Step = { kind: "init", host: first.name, node: first, controlPlane, registryConfig, after: [route] };
  const after = [init];
  return [
    ...new Set([prepare, ...steps]),
    route,
    init,
    { kind: "record-settings", settings, after },
    { kind: "upload-config", host: first.name, controlPlane, isNew: true, after },
    { kind: "configure-dns", ...dnsOn(settings, [first.name]), after },
    { kind: "label-node", host: first.name, node: first, after },
    ...desired.nodes.flatMap((node) =>
      node.role === "worker" ? joinWorker(input, node, [init, ...readyFor(node)]) : [],
    ),
  ];
}
