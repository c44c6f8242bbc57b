import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { KubernetesClient } from "../provider/engine/kubernetes/client.js";
import { accessOf, readContext } from "../provider/engine/kubernetes/kubeconfig.js";
import { isInLab } from "../tests/lab/layout.js";
import { root, run } from "./run.js";

const say = (text: string): void => console.log(`\n== ${text}`);

say("pulumi up. The first run builds a node image, which later runs reuse.");
await run(["pulumi", "stack", "select", "--create", "demo"]);
// With a refresh, a cluster of an earlier tour is repaired or awaited first.
await run(["pulumi", "up", "--yes", "--skip-preview", "--refresh"]);
const kubeconfig = `${execFileSync("pulumi", ["stack", "output", "kubeconfig", "--show-secrets"], { cwd: root })}`;
writeFileSync(`${process.env.KUBECONFIG}`, kubeconfig, { mode: 0o600 });

say("One pod asked another for http://hello, through its Service:");
const api = new KubernetesClient(await accessOf(readContext(kubeconfig, undefined, root)));
const { signal } = new AbortController();
const pods = "/api/v1/namespaces/default/pods";
const [visitor] = await api.list<{ metadata: { name: string } }>(`${pods}?labelSelector=job-name%3Dvisitor`, signal);
console.log(await api.send("GET", `${pods}/${visitor?.metadata.name}/log`, { signal }));
api.close();

say("The preview of an edit to the addon:");
try {
  await run(["pulumi", "preview", "--diff", "--config", "greeting=Hello again"]);
} finally {
  await run(["pulumi", "config", "rm", "greeting"]);
}

const use = isInLab()
  ? "bash    # there, kubectl works once the cluster has booted"
  : "kubectl get pods --all-namespaces";
say(isInLab() ? "The cluster is kept on the lab's disk, and runs while a command does." : "The cluster is running.");
console.log(`Use it:      npm run demo -- ${use}
Change it:   edit quickstart.ts, then npm run demo -- pulumi up
Destroy it:  npm run demo -- pulumi destroy`);
