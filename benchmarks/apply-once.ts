// apply-once.ts KUBECONFIG FILE NAMESPACE: reads and applies one addon, and prints what that cost.
import { converge } from "../dist/engine/addons/converge.js";
import { withSession } from "../dist/engine/addons/live/session.js";
import { renderObjects } from "../dist/engine/addons/render.js";
import { addonSchema } from "../dist/engine/addons/spec.js";
import { readContext } from "../dist/engine/kubernetes/kubeconfig.js";
import { quietOperation } from "../tests/support/operation.js";

const [kubeconfig = "", file, namespace = ""] = process.argv.slice(2);
const operation = quietOperation();
const setting = { kubernetesVersion: "", release: "", namespace, sources: {}, secrets: [], kept: {} };
const [startedAt, memoryBefore] = [performance.now(), process.memoryUsage.rss()];

const { objects } = await renderObjects(addonSchema.parse({ files: [file] }), setting, operation);
const addon = { owner: { id: namespace, stack: "benchmark", name: namespace }, objects };
const waiting = { timeoutSeconds: 600, skipAwait: false };
const { written } = await withSession(readContext(kubeconfig, undefined, "."), waiting, operation, (session) =>
  converge(session, addon),
);

const peak = process.resourceUsage().maxRSS * 1024;
console.log(
  JSON.stringify({ ms: performance.now() - startedAt, peak, added: peak - memoryBefore, written: written.length }),
);
