import { interruptionScenarios } from "../ha/interruption-scenarios.js";
import { haScenarios } from "../ha/scenarios.js";
import { upgradeScenarios } from "../ha/upgrade-scenarios.js";
import { isInLab } from "../lab/layout.js";
import { skip } from "../support/programs.js";
import { realRig } from "./real-rig.js";

function rig(context: Mocha.Context, version?: string) {
  if (isInLab()) skip(context, "the lab carries one control plane; `npm test -- --all` runs these on processes");
  return realRig(context, version);
}

describe("several control planes, as real nodes", () => {
  describe("that come and go", () => haScenarios(rig));
  describe("that are upgraded and restored", () => upgradeScenarios(rig));
  describe("that are cut short", () => interruptionScenarios(rig, "controlPlanes"));
});
