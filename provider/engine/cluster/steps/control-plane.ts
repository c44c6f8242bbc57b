// Writes a control plane's settings to its node, and rolls them out.
import type { Roll, StaticPod } from "../../../agent/contract.js";
import type { ArchiveEntry } from "../../base/archive.js";
import { PermanentError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import { removeCopiedApiEndpoints, tryCopyingApiEndpoints } from "../../kubernetes/api-service.js";
import { dnsStartupProbePatch, EVENTS_ETCD, PROGRAMS, patchFiles } from "../../node/kubeadm/components.js";
import { type ControlPlaneSettings, initConfiguration } from "../../node/kubeadm/configuration.js";
import { DEFAULTS_PATCHES, defaultsPatches, HAS_DEFAULTS, podsWithDefaults } from "../../node/kubeadm/defaults.js";
import { withKubeletLog } from "../../node/kubeadm/kubelet.js";
import { eventsEtcd, staticPod } from "../../node/kubeadm/manifests.js";
import { kubeadm, PATHS, program, withRelease } from "../../node/paths.js";
import { readRecord, recording, writeRecord } from "../../node/record.js";
import type { ComponentPatch } from "../../spec/patches.js";
import { execute, type Host, WholeInput, writeFiles } from "../../transport/host.js";
import type { KubeletUpgrade, StepOf } from "../step.js";
import type { Context } from "./context.js";
import { awaitApi } from "./endpoint.js";
import { drainTemporarily, uncordon } from "./node-objects.js";
import { executeBlaming, hasSwitchedTo, stageKubeletSettings } from "./node-setup.js";

/** All that kubeadm and the API server read on a control plane, but for kubeadm's own configuration. */
export function controlPlaneFiles(settings: ControlPlaneSettings): ArchiveEntry[] {
  const { patches, etcdImage: image, files } = settings;
  const etcd: ComponentPatch[] = image
    ? [{ target: "etcd", type: "strategic", patch: { spec: { containers: [{ name: "etcd", image }] } } }]
    : [];
  return [
    ...dnsStartupProbePatch(settings.version),
    ...defaultsPatches(settings),
    ...patchFiles([...etcd, ...patches]),
    ...Object.entries(files).map(([path, content]) => ({ path, content, mode: 0o600 })),
  ];
}

/** An etcd image that an upgrade has left alone is in the node's record, and no part of the program. */
export function componentsFile(settings: ControlPlaneSettings, heldEtcd: string | undefined): ArchiveEntry {
  const etcdImage = settings.etcdImage === heldEtcd ? undefined : settings.etcdImage;
  return { path: PATHS.components, content: JSON.stringify({ ...settings, etcdImage }), mode: 0o600 };
}

/** kubeadm only warns of a field that it does not know, unless it is asked like this. */
export async function validateConfiguration(host: Host, version: string, signal: AbortSignal): Promise<void> {
  const validate = kubeadm(version, "config", "validate", `--config=${PATHS.kubeadm}`);
  await executeBlaming(host, validate, "kubeadmConfigPatches", signal);
}

/** In the order in which they are to restart. */
export async function renderPods(
  host: Host,
  settings: ControlPlaneSettings,
  signal: AbortSignal,
  leftOut = "",
): Promise<StaticPod[]> {
  const etcd = settings.externalEtcd ? [] : ["etcd"];
  const argv = withRelease(settings.version, program("render-manifests"), leftOut, ...etcd);
  const output = await executeBlaming(host, argv, "componentPatches", signal);
  const manifests = new Map([...output.matchAll(/([^\0]*)\0([^\0]*)\0/g)].map(([, name, text]) => [name, text ?? ""]));
  const pods = Object.values(PROGRAMS).flatMap((name) =>
    manifests.has(name) ? staticPod(name, manifests.get(name) ?? "") : [],
  );
  return settings.separateEvents
    ? [staticPod(EVENTS_ETCD.name, eventsEtcd(manifests.get("etcd") ?? "")), ...pods]
    : [...pods, { name: EVENTS_ETCD.name, manifest: "" }];
}

/** If a pod is from before our defaults, each also has the manifest that it would have had then. */
async function podsToRoll(host: Host, settings: ControlPlaneSettings, signal: AbortSignal): Promise<StaticPod[]> {
  const paths = podsWithDefaults(settings.version).map((name) => `${PATHS.manifests}/${name}.yaml`);
  const { stdout: older } = await host.run(["grep", "--files-without-match", HAS_DEFAULTS, ...paths], { signal });
  const pods = await renderPods(host, settings, signal);
  const bare = older ? await renderPods(host, settings, signal, DEFAULTS_PATCHES) : [];
  return pods.map((pod, index) => ({ ...pod, withoutDefaults: bare[index]?.manifest }));
}

async function rollOut(host: Host, roll: Roll, signal: AbortSignal): Promise<void> {
  // A killed run's roll may still be at work.
  const argv = ["flock", PATHS.record, "node", program("agent/roll.js")];
  const { code, stderr } = await host.run(argv, { signal, stdin: new WholeInput(JSON.stringify(roll)) });
  if (code === 0) return;
  throw new PermanentError(roll.kubelet ? await withKubeletLog(stderr.trim(), host, signal) : stderr.trim());
}

export async function writeConfiguration(
  context: Context,
  name: string,
  settings: ControlPlaneSettings,
  certificatesDir?: string,
): Promise<void> {
  const { cluster, signal } = context;
  const node = { ...(await context.hostState(name)), taints: [] };
  const content = initConfiguration(cluster, node, settings, certificatesDir);
  const files = [{ path: PATHS.kubeadm, content, mode: 0o600 }, ...controlPlaneFiles(settings)];
  await writeFiles(cluster.driver.host(name), files, signal);
}

async function rollWithKubelet(context: Context, roll: Roll, version: string, kubelet: KubeletUpgrade): Promise<void> {
  const { cluster, signal } = context;
  const host = cluster.driver.host(roll.node);
  try {
    if (kubelet.drain) await drainTemporarily(context, { host: host.name });
    await execute(host, [program("kubelet-checkpoint"), "save"], { signal });
    await stageKubeletSettings(host, version, kubelet.settings, signal);
    await rollOut(host, { ...roll, kubelet: version }, signal);
  } catch (error) {
    // Cleanup: the next run uncordons it too, and a failure here would hide the roll's own.
    if (kubelet.drain) await uncordon(context, { host: host.name }).catch(() => undefined);
    throw error;
  }
  if (kubelet.drain) await uncordon(context, { host: host.name });
}

/** Only the components whose manifests change restart. The API server loads a new certificate as it runs. */
export async function configureControlPlane(context: Context, step: StepOf<"configure-control-plane">): Promise<void> {
  const { cluster, api, signal, timeoutSeconds } = context;
  const { controlPlane, kubelet } = step;
  const { version } = controlPlane;
  const host = cluster.driver.host(step.host);
  const deleting = (folder: string, ...tests: string[]): Promise<string> =>
    execute(host, ["find", folder, "-type", "f", ...tests, "-delete"], { signal });

  await recording(host, ["controlPlane", fingerprint(controlPlane)], signal, async () => {
    await deleting(PATHS.patches, "!", "-name", "kubeletconfiguration*");
    await writeConfiguration(context, step.host, controlPlane, PATHS.stagedPki);
    await validateConfiguration(host, version, signal);
    await execute(host, withRelease(version, program("renew-api-certificate")), { signal });
    await writeConfiguration(context, step.host, controlPlane);
    // etcd reads its certificates again for each connection.
    const pods = (await podsToRoll(host, controlPlane, signal)).map((pod) => ({
      ...pod,
      restart: step.restart && pod.name.startsWith("kube-"),
    }));
    const roll: Roll = { node: step.host, pods, timeoutSeconds, isAlone: !controlPlane.leaderElection };
    if (roll.isAlone) await tryCopyingApiEndpoints(api, signal);
    try {
      if (kubelet && !(await hasSwitchedTo(host, version, signal)))
        await rollWithKubelet(context, roll, version, kubelet);
      else await rollOut(host, roll, signal);
    } catch (error) {
      // Cleanup: the next run removes it too, and a failure here would hide the roll's own.
      await removeCopiedApiEndpoints(api, signal).catch(() => undefined);
      throw error;
    }

    await deleting(PATHS.componentFiles, ...Object.keys(controlPlane.files).flatMap((path) => ["!", "-path", path]));
    await writeFiles(host, [componentsFile(controlPlane, (await readRecord(host, signal)).heldEtcd)], signal);
    if (step.restart) await writeRecord(host, { restart: "" }, signal);
    // The load balancer may not have seen it come back yet.
    await awaitApi(context);
    await removeCopiedApiEndpoints(api, signal);
  });
}
