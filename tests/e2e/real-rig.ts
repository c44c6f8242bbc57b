// The scenarios of tests/ha/ on containers.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { openCluster } from "../../provider/engine/cluster/cluster.js";
import { removeEverything } from "../../provider/engine/cluster/lifecycle.js";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { parse } from "../../provider/engine/spec/validate.js";
import { DEFAULT_VERSION } from "../../provider/engine/spec/version.js";
import { root, typeScript } from "../../scripts/run.js";
import { quietOperation } from "../support/operation.js";
import { docker } from "./live-cluster.js";

export async function realRig(_: Mocha.Context, version = DEFAULT_VERSION) {
  const operation = quietOperation();
  const spec = parse(clusterSchema, {});
  const [node, ...args] = typeScript(join(root, "tests/e2e/new-identity.ts"));
  const identity = JSON.parse(`${execFileSync(node, args)}`);
  return {
    cluster: await openCluster(identity, version, spec, operation),
    operation,
    kill: async (name) => void (await (await docker()).getContainer(name).kill()),
    dispose: () => removeEverything(identity, { destroying: true }, operation),
  };
}
