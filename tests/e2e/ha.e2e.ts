import { openCluster } from "../../provider/engine/cluster/cluster.js";
import { createIdentity, removeEverything } from "../../provider/engine/cluster/life.js";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { parse } from "../../provider/engine/spec/validate.js";
import { DEFAULT_VERSION } from "../../provider/engine/spec/version.js";
import { haScenarios } from "../ha/scenarios.js";
import { upgradeScenarios } from "../ha/upgrade-scenarios.js";
import { isInLab } from "../lab/layout.js";
import { quietOperation } from "../support/operation.js";
import { skip } from "../support/programs.js";
import { docker } from "./live-cluster.js";

async function realRig(context: Mocha.Context, version = DEFAULT_VERSION) {
  if (isInLab()) skip(context, "the lab carries one control plane; `npm test -- --all` runs these on processes");
  const operation = quietOperation();
  const spec = parse(clusterSchema, {});
  const identity = await createIdentity(spec, "e2e-ha", "e2e", operation);
  return {
    cluster: await openCluster(identity, version, spec, operation),
    operation,
    kill: async (name) => void (await (await docker()).getContainer(name).kill()),
    dispose: () => removeEverything(identity, operation),
  };
}

describe("several control planes, as real nodes", () => {
  describe("that come and go", () => haScenarios(realRig));
  describe("that are upgraded and restored", () => upgradeScenarios(realRig));
});
