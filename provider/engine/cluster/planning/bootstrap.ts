import { PermanentError } from "../../base/errors.js";
import type { Step } from "../step.js";
import { dnsFor } from "./configure.js";
import { hostsFor, joinWorker } from "./scale-up.js";
import { START_OVER } from "./guards.js";
import { hasJoined, isHalfMade, type Situation } from "./plan-input.js";

/** The first control plane, with the workers joining as soon as it answers. */
export function bootstrap(situation: Situation): Step[] {
  const { wanted, own, controlPlanes } = situation;
  if (!situation.holdsClusterLock || controlPlanes.some(hasJoined)) return [];
  const first = wanted.nodes.find(({ role }) => role === "control-plane");
  const { settings, pulls } = wanted;
  if (wanted.established || !first || !settings) {
    throw new PermanentError(`No control plane has its data any more. Nothing was removed. ${START_OVER}`);
  }

  const spoilt = own.filter((host) => isHalfMade(host) || hasJoined(host) || situation.isLeaving(host));
  if (spoilt.length > 0) return spoilt.map(({ name }) => ({ kind: "remove-host", host: name }));

  const controlPlane = situation.controlPlaneFor();
  const { steps, readyFor } = hostsFor(situation, wanted.nodes);
  const prepare: Step = steps[0] ?? { kind: "prepare", forHosts: false };
  const route: Step = { kind: "route", backends: [first.name], after: [prepare, ...readyFor(first)] };
  const init: Step = { kind: "init", host: first.name, node: first, controlPlane, pulls, after: [route] };
  const after = [init];
  return [
    ...new Set([prepare, ...steps]),
    route,
    init,
    { kind: "record-settings", settings, after },
    { kind: "publish", host: first.name, controlPlane, isNew: true, after },
    { kind: "tune-dns", dns: dnsFor(settings, 1), controlPlanes: [first.name], after },
    { kind: "mark-node", host: first.name, node: first, after },
    ...wanted.nodes.flatMap((node) =>
      node.role === "worker" ? joinWorker(node, pulls, [init, ...readyFor(node)]) : [],
    ),
  ];
}
