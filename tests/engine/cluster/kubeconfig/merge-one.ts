// merge-one PATH NAME: says that it is ready, and merges a cluster when its input ends.
import { text } from "node:stream/consumers";
import { mergeInto } from "../../../../provider/engine/cluster/kubeconfig/entries.js";
import { sampleIdentity } from "../../../support/identity.js";

const [path, name] = process.argv.slice(2);
console.log("ready");
await text(process.stdin);
for (let round = 0; round < 5; round++) {
  const identity = sampleIdentity({
    name: `${name}-${round}`,
    ca: { cert: name, key: "" },
    admin: { cert: name, key: name },
  });
  await mergeInto(path, identity, { switchContext: true, embedCerts: true }, undefined, AbortSignal.timeout(60_000));
}
