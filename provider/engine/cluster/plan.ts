// What `up` does, in order. Each round takes the first stage that has work, and then looks again.
import { bootstrap } from "./planning/bootstrap.js";
import { configure, publish, recordSettings, tuneDns } from "./planning/configure.js";
import { equip } from "./planning/equip.js";
import { admitPeers } from "./planning/firewall.js";
import { grow } from "./planning/grow.js";
import { keepHosts, suspend } from "./planning/hosts-only.js";
import { guardLeaving, keepingData } from "./planning/keep-data.js";
import { clearStale, noteMembers, revive } from "./planning/mend.js";
import { isClusterDown, reachApi, route, wake, withoutCluster } from "./planning/reach.js";
import { refit } from "./planning/refit.js";
import { guardVersion } from "./planning/refusals.js";
import { renew } from "./planning/renew.js";
import { shrink } from "./planning/shrink.js";
import { type Facts, Situation } from "./planning/situation.js";
import { supply } from "./planning/supply.js";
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
