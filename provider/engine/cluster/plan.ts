// What `up` does, in order. Each round takes the first stage that has work, and then looks again.

import { bootstrap } from "./planning/bootstrap.js";
import { configure, configureDns, recordSettings, uploadConfig } from "./planning/configure.js";
import { guardLeaving, keepingData } from "./planning/data-guard.js";
import { guardVersion } from "./planning/guards.js";
import { keepHosts, suspend } from "./planning/hosts-only.js";
import { configureImagesAndSidecars } from "./planning/images-and-sidecars.js";
import { configureNames } from "./planning/names.js";
import { type Facts, PlanInput } from "./planning/plan-input.js";
import { provisionHosts, updateNodeFiles, updateStaleFirewalls } from "./planning/provision.js";
import { recreate } from "./planning/recreate.js";
import { recordMemberCount, removeStale, renewCertificates, restartServices } from "./planning/repair.js";
import { scaleDown } from "./planning/scale-down.js";
import { scaleUp } from "./planning/scale-up.js";
import { configureEndpoint, isClusterDown, reachApi, startHosts, withoutCluster } from "./planning/start.js";
import { upgrade } from "./planning/upgrade.js";
import type { Step } from "./step.js";

type Stage = (input: PlanInput) => Step[];

const STAGES: readonly Stage[] = [
  startHosts,
  guardVersion,
  updateNodeFiles,
  updateStaleFirewalls,
  suspend,
  configureNames,
  provisionHosts,
  bootstrap,
  configureEndpoint,
  renewCertificates,
  reachApi,
  // From here on the API answers, and etcd has a quorum.
  recordSettings,
  guardLeaving,
  recordMemberCount,
  removeStale,
  restartServices,
  recreate,
  upgrade,
  configure,
  uploadConfig,
  scaleUp,
  configureImagesAndSidecars,
  scaleDown,
  configureDns,
];

const WITHOUT_KUBERNETES: readonly Stage[] = [
  startHosts,
  updateNodeFiles,
  updateStaleFirewalls,
  suspend,
  keepHosts,
  configureNames,
  provisionHosts,
  configureImagesAndSidecars,
];

function nextSteps(input: PlanInput): Step[] {
  if (isClusterDown(input)) return withoutCluster(input);
  for (const stage of input.desired.hostsOnly ? WITHOUT_KUBERNETES : STAGES) {
    const steps = stage(input);
    if (steps.length > 0) return steps;
  }
  return [];
}

/** The next steps, or none when the cluster is as desired. Throws a `PermanentError` rather than do harm. */
export function plan(facts: Facts): Step[] {
  const input = new PlanInput(facts);
  return keepingData(input, nextSteps(input));
}
