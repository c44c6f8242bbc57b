// The settings that live on a node's host: limits, the kubelet's fields, kernel settings and static pods.

import type { ArchiveEntry } from "../../base/archive.js";
import { messageOf, PermanentError } from "../../base/errors.js";
import { toJson } from "../../base/yaml.js";
import type { HostOptions } from "../../drivers/driver.js";
import { hasStatus } from "../../kubernetes/client.js";
import { asArguments, type KubeletSettings, patchFile, patchFiles } from "../../node/kubeadm/components.js";
import { kubeletConfiguration, kubeletValidationConfig } from "../../node/kubeadm/configuration.js";
import {
  gatherFacts,
  kubeletFieldsOf,
  kubeletPatch,
  restartKubelet,
  restartKubeletAndVerify,
} from "../../node/kubeadm/kubelet.js";
import { kubeadm, PATHS, program } from "../../node/paths.js";
import { recording } from "../../node/record.js";
import { mergeFields } from "../../spec/documents.js";
import type { Limits, StaticPod } from "../../spec/node-values.js";
import { CommandError, execute, type Host, writeFiles } from "../../transport/host.js";
import { type DesiredNode, hostFingerprint } from "../desired-state.js";
import type { StepOf } from "../step.js";
import type { Context } from "./context.js";

const limitsOf = ({ cpus, memory }: DesiredNode): Limits => ({ cpus, memory });

export const hostOptionsOf = (node: DesiredNode): HostOptions => ({
  limits: limitsOf(node),
  mounts: node.mounts,
  gpus: node.gpus,
});

/** Runs a command whose failure means that the user's `property` is wrong. */
export function executeBlaming(host: Host, argv: string[], property: string, signal: AbortSignal): Promise<string> {
  return execute(host, argv, { signal }).catch((error: unknown) => {
    if (!(error instanceof CommandError)) throw error;
    throw new PermanentError(`${property}: ${host.name} refuses it. Correct it, or remove it.\n${error.message}`, {
      cause: error,
    });
  });
}

const kubeletPatchFile = (rank: string, fields: object): ArchiveEntry =>
  patchFile("kubeletconfiguration", rank, "merge", kubeletConfiguration(fields));

export function sharedKubeletFiles(version: string, { fields, flags, patches }: KubeletSettings): ArchiveEntry[] {
  const content = asArguments(flags)
    .map((flag) => `${flag}\n`)
    .join("");
  return [
    kubeletPatchFile("1-cluster", { ...kubeletFieldsOf(version), ...fields }),
    ...patchFiles(patches),
    { path: PATHS.kubeletFlags, content, mode: 0o600 },
  ];
}

/** The other files have fixed names, and are overwritten. */
const dropKubeletPatches = (host: Host, signal: AbortSignal): Promise<string> =>
  execute(host, ["find", PATHS.patches, "-name", "kubeletconfiguration9*", "-delete"], { signal });

/** For an upgrade: the same edit may have removed a gate or a flag that the new version would refuse. */
export async function stageKubeletSettings(
  host: Host,
  version: string,
  settings: KubeletSettings,
  signal: AbortSignal,
): Promise<void> {
  await dropKubeletPatches(host, signal);
  await writeFiles(host, sharedKubeletFiles(version, settings), signal);
}

export async function hasSwitchedTo(host: Host, version: string, signal: AbortSignal): Promise<boolean> {
  return (await host.run([program("switch-release"), version, "done"], { signal })).code === 0;
}

/** Writes and checks all that comes before the kubelet starts, with `others` in the same trip. */
export async function stageSettings(
  { cluster, signal }: Context,
  node: DesiredNode,
  others?: readonly ArchiveEntry[],
): Promise<void> {
  const { driver, version } = cluster;
  const host = driver.host(node.name);
  const [facts] = await Promise.all([gatherFacts(host, signal), driver.setLimits?.(node.name, limitsOf(node))]);
  const sysctls = Object.entries(node.sysctls).map(([key, value]) => `${key}=${value}\n`);
  const fields = mergeFields(node.ofCluster.fields, node.kubelet);
  const files = [
    kubeletPatchFile("0-host", kubeletPatch(facts, limitsOf(node))),
    ...sharedKubeletFiles(version, node.ofCluster),
    kubeletPatchFile("2-node", node.kubelet),
    { path: PATHS.kubeletValidationConfig, content: kubeletValidationConfig(version, fields), mode: 0o600 },
    { path: PATHS.sysctls, content: sysctls.join("") },
  ];
  await writeFiles(host, [...files, ...(others ?? [])], signal);
  if (Object.keys(fields).length === 0) return;
  const validate = kubeadm(version, "config", "validate", `--config=${PATHS.kubeletValidationConfig}`);
  await executeBlaming(host, validate, "kubelet", signal);
}

export const applySysctls = (host: Host, signal: AbortSignal): Promise<string> =>
  executeBlaming(host, [program("apply-sysctls")], "sysctls", signal);

/** A kubelet only logs a broken manifest. The API server says what is wrong with it. */
async function checkStaticPod({ api, signal }: Context, { metadata, spec }: StaticPod): Promise<void> {
  const body = { metadata: { name: metadata.name }, template: { metadata, spec } };
  const dryRun = "/api/v1/namespaces/kube-system/podtemplates?dryRun=All&fieldValidation=Strict";
  await api.send("POST", dryRun, { signal, body }).catch((error: unknown) => {
    if (!hasStatus(error, 400, 422)) throw error;
    throw new PermanentError(`staticPods: "${metadata.name}" is not a valid Pod: ${messageOf(error)}`, {
      cause: error,
    });
  });
}

export async function placeStaticPods(context: Context, { name, staticPods }: DesiredNode): Promise<void> {
  const { cluster, signal } = context;
  const host = cluster.driver.host(name);
  await Promise.all(staticPods.map((pod) => checkStaticPod(context, pod)));
  const files = staticPods.map((pod) => ({
    path: `${PATHS.stagedPods}/localcluster-${pod.metadata.name}.json`,
    content: toJson(pod),
    mode: 0o600,
  }));
  if (files.length > 0) await writeFiles(host, files, signal);
  await execute(host, [program("place-static-pods")], { signal });
}

/** Makes `change`, and restarts the kubelet. If either fails, the kubelet is put back as it was. */
export async function changingKubelet(
  context: Context,
  host: Host,
  property: string,
  change: () => Promise<unknown>,
): Promise<void> {
  const checkpoint = (verb: string): Promise<string> => execute(host, [program("kubelet-checkpoint"), verb], context);
  await checkpoint("save");
  await change().catch(async (error: unknown) => {
    await checkpoint("restore");
    throw error;
  });
  await restartKubeletAndVerify(host, context).catch(async (error: unknown) => {
    await checkpoint("restore");
    await restartKubelet(host, context);
    throw new PermanentError(`${property}: the new settings were rolled back. Correct them.\n${messageOf(error)}`, {
      cause: error,
    });
  });
  await checkpoint("drop");
}

export function configureNode(context: Context, { node }: StepOf<"configure-node">): Promise<void> {
  const { cluster, signal } = context;
  const host = cluster.driver.host(node.name);
  return recording(host, ["settings", hostFingerprint(node)], signal, () =>
    changingKubelet(context, host, "kubelet", async () => {
      await dropKubeletPatches(host, signal);
      await stageSettings(context, node);
      await applySysctls(host, signal);
      await placeStaticPods(context, node);
      const phase = ["upgrade", "node", "phase", "kubelet-config", `--patches=${PATHS.patches}`];
      await execute(host, kubeadm(cluster.version, ...phase), { signal });
    }),
  );
}
