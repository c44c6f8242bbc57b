import type { Operation } from "../../engine/base/operation.js";
import { mergeInto } from "../../engine/cluster/kubeconfig/entries.js";
import { kubeconfigPath } from "../../engine/cluster/kubeconfig/file.js";
import { kubeconfigOf } from "../../engine/cluster/lifecycle.js";
import { contextName } from "../../engine/spec/identity.js";
import { choose, open } from "../clusters.js";

export async function kubeconfig(
  operation: Operation,
  name: string | undefined,
  { merge, mergeInto: file }: { merge?: boolean; mergeInto?: string },
): Promise<void> {
  const { identity } = await open(await choose(name, operation), operation);
  if (!merge && !file) return void process.stdout.write(kubeconfigOf(identity));
  const path = kubeconfigPath(file, operation);
  const settings = { switchContext: true, embedCerts: true };
  await mergeInto(path, identity, settings, { ...settings, switchContext: false }, operation.signal);
  console.log(`${contextName(identity)} is the current context in ${path}`);
}
