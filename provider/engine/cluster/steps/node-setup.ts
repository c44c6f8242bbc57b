// The settings that live on a node's host: limits, the kubelet's fields, kernel settings and static pods.
import type { ArchiveEntry } from "../../archive.js";
import { messageOf, PermanentError } from "../../errors.js";
import type { Fittings, Limits } from "../../hosts/driver.js";
import { CommandError, execute, type Host, readFile, writeFiles } from "../../hosts/host.js";
import { kubeletConfiguration, kubeletTrial } from "../../kubeadm/configuration.js";
import { kubeletPatch, restartKubelet, restartKubeletOnTrial } from "../../kubeadm/kubelet.js";
import { hasStatus } from "../../kubernetes/client.js";
import { gatherFacts } from "../../preparation/facts.js";
import { PATHS, program } from "../../preparation/paths.js";
import { recording } from "../../preparation/record.js";
import { containerd } from "../../runtimes/containerd.js";
import type { StaticPod } from "../../spec/node-values.js";
import type { StepOf } from "../step.js";
import { hostFingerprint, type WantedNode } from "../wanted.js";
import type { Context } from "./context.js";

const limitsOf = ({ cpus, memory }: WantedNode): Limits => ({ cpus, memory });

export const fittingsOf = (node: WantedNode): Fittings => ({ limits: limitsOf(node), mounts: node.mounts });

/** Runs a command whose failure means that the user's `property` is wrong. */
async function judge(host: Host, argv: string[], property: string, signal: AbortSignal): Promise<void> {
  await execute(host, argv, { signal }).catch((error: unknown) => {
    if (!(error instanceof CommandError)) throw error;
    throw new PermanentError(`${property}: ${host.name} refuses it. Correct it, or remove it.\n${error.message}`);
  });
}

/** Writes and checks all that comes before the kubelet starts, with `others` in the same trip. */
export async function stageSettings(
  { cluster, signal }: Context,
  node: WantedNode,
  others?: readonly ArchiveEntry[],
): Promise<void> {
  const { driver, version } = cluster;
  const host = driver.host(node.name);
  const [facts] = await Promise.all([gatherFacts(host, signal), driver.limit(node.name, limitsOf(node))]);
  const patch = kubeletConfiguration(kubeletPatch(version, facts, limitsOf(node), node.kubelet));
  const sysctls = Object.entries(node.sysctls).map(([key, value]) => `${key}=${value}\n`);
  const files = [
    { path: `${PATHS.patches}/kubeletconfiguration+merge.json`, content: JSON.stringify(patch) },
    { path: PATHS.kubeletTrial, content: kubeletTrial(version, node.kubelet) },
    { path: PATHS.sysctls, content: sysctls.join("") },
  ];
  await writeFiles(host, [...files, ...(others ?? [])], signal);
  if (Object.keys(node.kubelet).length > 0) {
    await judge(host, ["kubeadm", "config", "validate", `--config=${PATHS.kubeletTrial}`], "kubelet", signal);
  }
  await judge(host, [program("apply-sysctls")], "sysctls", signal);
}

/** A kubelet only logs a broken manifest. The API server says what is wrong with it. */
async function checkStaticPod({ api, signal }: Context, { metadata, spec }: StaticPod): Promise<void> {
  const body = { metadata: { name: metadata.name }, template: { metadata, spec } };
  const trial = "/api/v1/namespaces/kube-system/podtemplates?dryRun=All&fieldValidation=Strict";
  await api.send("POST", trial, { signal, body }).catch((error: unknown) => {
    if (!hasStatus(error, 400, 422)) throw error;
    throw new PermanentError(`staticPods: "${metadata.name}" is not a valid Pod: ${messageOf(error)}`);
  });
}

export async function placeStaticPods(context: Context, { name, staticPods }: WantedNode): Promise<void> {
  const { cluster, signal } = context;
  const host = cluster.driver.host(name);
  await Promise.all(staticPods.map((pod) => checkStaticPod(context, pod)));
  const files = staticPods.map((pod) => ({
    path: `${PATHS.stagedPods}/localcluster-${pod.metadata.name}.json`,
    content: JSON.stringify(pod),
    mode: 0o600,
  }));
  if (files.length > 0) await writeFiles(host, files, signal);
  await execute(host, [program("place-static-pods")], { signal });
}

/** A kubelet that does not start with its new configuration gets the old one back. */
async function reconfigureKubelet(context: Context, host: Host): Promise<void> {
  const { signal } = context;
  const content = await readFile(host, PATHS.kubeletConfig, signal);
  await execute(host, ["kubeadm", "upgrade", "node", "phase", "kubelet-config", `--patches=${PATHS.patches}`], {
    signal,
  });
  await restartKubeletOnTrial(host, context).catch(async (error: unknown) => {
    await writeFiles(host, [{ path: PATHS.kubeletConfig, content }], signal);
    await restartKubelet(host, context);
    throw new PermanentError(`kubelet: the new settings were taken back. Correct them.\n${messageOf(error)}`);
  });
}

export function configureNode(context: Context, { node }: StepOf<"configure-node">): Promise<void> {
  const host = context.cluster.driver.host(node.name);
  return recording(host, ["settings", hostFingerprint(node)], context.signal, async () => {
    await stageSettings(context, node);
    await placeStaticPods(context, node);
    await reconfigureKubelet(context, host);
  });
}

export function revive(context: Context, { host }: StepOf<"revive">): Promise<void> {
  return restartKubelet(context.cluster.driver.host(host), context, [containerd.unit, "localcluster-agent"]);
}
