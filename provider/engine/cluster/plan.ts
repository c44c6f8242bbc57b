// What `up` does, in order. Each round takes the first stage that has work, and then looks again.
import { bootstrap } from "./planning/bootstrap.js";
import { configure, publish, recordSettings, tuneDns } from "./planning/configure.js";
import { equip } from "./planning/provision.js";
import { admitPeers } from "./planning/firewall.js";
import { grow } from "./planning/scale-up.js";
import { keepHosts, suspend } from "./planning/hosts-only.js";
import { guardLeaving, keepingData } from "./planning/data-guard.js";
import { clearStale, noteMembers, revive } from "./planning/repair.js";
import { isClusterDown, reachApi, route, wake, withoutCluster } from "./planning/start.js";
import { refit } from "./planning/recreate.js";
import { guardVersion } from "./planning/guards.js";
import { renew } from "./planning/renew.js";
import { shrink } from "./planning/scale-down.js";
import { type Facts, Situation } from "./planning/plan-input.js";
import { supply } from "./planning/images-and-sidecars.js";
import { upgrade } from "./planning/upgrade.js";
import type { Step } from "./step.js";

type Stage = (situation: Situation) => Step[];

const STAGES: readonly Stage[] = [
  wake,
  guardVersion,
  admitPeers,
  suspend,
  equip,
  bootstrap,
  route,
  renew,
  reachApi,
  // From here on the API answers, and etcd has a quorum.
  recordSettings,
  guardLeaving,
  noteMembers,
  clearStale,
  revive,
  refit,
  upgrade,
  configure,
  publish,
  grow,
  supply,
  shrink,
  tuneDns,
];

const WITHOUT_KUBERNETES: readonly Stage[] = [wake, admitPeers, suspend, keepHosts, equip, supply];

function nextSteps(situation: Situation): Step[] {
  if (isClusterDown(situation)) return withoutCluster(situation);
  for (const stage of situation.wanted.hostsOnly ? WITHOUT_KUBERNETES : STAGES) {
    const steps = stage(situation);
    if (steps.length > 0) return steps;
  }
  return [];
}

/** The next steps, or none when the cluster is as wanted. Throws a `PermanentError` rather than do harm. */
export function plan(facts: Facts): Step[] {
  const situation = new Situation(facts);
  return keepingData(situation, nextSteps(situation));
}
