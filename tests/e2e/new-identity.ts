// Prints a new cluster's identity. Under mocha, `createIdentity` would load a second copy of the certificate library,
// and the two would clash.
import { createIdentity } from "../../provider/engine/cluster/lifecycle.js";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { quietOperation } from "../support/operation.js";

console.log(JSON.stringify(await createIdentity(clusterSchema.parse({}), "e2e-rig", "e2e", quietOperation())));
