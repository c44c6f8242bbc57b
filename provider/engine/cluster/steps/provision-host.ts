// Gives a host its runtime, proxy and authorities, and a machine all that a container has from its image.
import { PermanentError } from "../../base/errors.js";
import { withDeadline } from "../../base/waiting.js";
import { addressTowards } from "../../drivers/local-network.js";
import { clusterNoProxy, environmentFiles } from "../../node/environment.js";
import { installToolkit } from "../../node/gpus.js";
import { runtimeHash } from "../../node/host-config.js";
import { restartKubelet } from "../../node/kubeadm/kubelet.js";
import { setUpMachine } from "../../node/machine-settings.js";
import {
  MACHINE_PACKAGES,
  NODE_PACKAGES,
  PACKAGED_CONTAINERD,
  RUNTIME_PACKAGES,
  VIRTUAL_IP_PACKAGES,
} from "../../node/packages.js";
import { PATHS, program } from "../../node/paths.js";
import { installPackages, type System, setEnvironment, systemOf } from "../../node/provision.js";
import { readRecord, recording, writeRecord } from "../../node/record.js";
import { downloadBinaries, imagesForRole, imagesOf, importImages, pauseImageIn } from "../../node/release.js";
import { isBundleWithoutContainerd, snapshotterIn } from "../../node/runtimes/containerd.js";
import { RUNTIMES } from "../../node/runtimes/index.js";
import { configureRuntime, installPrograms } from "../../node/runtimes/install.js";
import { downloadImages } from "../../sources/images.js";
import type { Release } from "../../sources/releases.js";
import { traitsOf } from "../../spec/drivers.js";
import { cacheName } from "../../spec/registries.js";
import type { RuntimeChoice } from "../../spec/runtime.js";
import { execute, type Host, writeFiles } from "../../transport/host.js";
import type { Actions } from "../step.js";
import type { Context } from "./context.js";
import { awaitApi } from "./endpoint.js";
import { awaitEtcd } from "./etcd-members.js";
import { drainTemporarily, uncordon } from "./node-objects.js";
import { executeBlaming } from "./node-setup.js";

type ProvisionStep = Actions["provision-host"];

async function installAll(
  context: Context,
  host: Host,
  system: System,
  { hostConfig, role, caches }: ProvisionStep,
  usesPackage: boolean,
): Promise<void> {
  const { cluster, operation, signal } = context;
  const { identity, sources } = cluster;
  const { machine, runtime } = hostConfig;
  const { addresses } = await context.hostState(host.name);
  const noProxy = clusterNoProxy(identity, [...addresses, ...caches.map((each) => cacheName(identity.name, each))]);
  // Where the host finds a proxy that listens on the user's machine.
  const local = hostConfig.proxy && (traitsOf(identity.driver).usersAddress ?? (await addressTowards(addresses[0])));
  await setEnvironment(host, environmentFiles(hostConfig, noProxy, local), signal);
  const lists = [
    ...(machine ? [NODE_PACKAGES, MACHINE_PACKAGES] : []),
    ...(identity.machines?.virtualIp && role === "control-plane" ? [VIRTUAL_IP_PACKAGES] : []),
    RUNTIME_PACKAGES[runtime.name],
    ...(usesPackage ? [PACKAGED_CONTAINERD] : []),
  ];
  await installPackages(host, system, lists, sources, operation);
  if (hostConfig.hasGpus) await installToolkit(host, system, sources, operation);
  if (machine) await setUpMachine(host, identity, machine, signal);
}

/** A machine may run a runtime of its own, such as a CRI-O at the usual socket. */
async function requireFreeSocket(host: Host, { name, socket }: RuntimeChoice, signal: AbortSignal): Promise<void> {
  const path = socket ?? RUNTIMES[name].layout(true).socket;
  if ((await host.run([program("socket-is-free"), path], { signal })).code === 0) return;
  throw new PermanentError(`runtimeOptions.socket: a program of ${host.name} listens at ${path}. Set another path.`);
}

/** A machine's programs are where an upgrade puts those of a container. */
async function installRelease({ operation, signal }: Context, host: Host, release: Release): Promise<void> {
  const binaries = await downloadBinaries(release, operation, `${PATHS.releases}/${release.version}`);
  operation.status(`installing Kubernetes ${release.version} on ${host.name}`);
  await writeFiles(host, binaries, signal);
  await execute(host, [program("switch-release"), release.version], { signal });
}

/** The step has no limit, since it downloads. Each of its commands has one. */
const timed = (host: Host, seconds: number): Host => ({
  name: host.name,
  run: (argv, options) =>
    withDeadline(
      options.signal,
      seconds,
      `${argv.join(" ")} did not end in ${seconds} s on ${host.name}. If it is only slow, raise timeoutSeconds.`,
      (signal) => host.run(argv, { ...options, signal }),
    ),
});

export async function provisionHost(context: Context, step: ProvisionStep): Promise<void> {
  const { cluster, operation, signal } = context;
  const { hostConfig, role } = step;
  const { machine, runtime: choice, hasGpus } = hostConfig;
  const host = timed(cluster.driver.host(step.host), 2 * cluster.timeoutSeconds);
  const [system, record] = await Promise.all([systemOf(host, signal), readRecord(host, signal)]);
  const release = { version: cluster.version, architecture: system.architecture, sources: cluster.sources };
  const running = record.plane ?? record.version ?? cluster.version;
  const isNode = record.version !== undefined && !record.suspended;
  const isSwitch = (record.runtime ?? "") !== runtimeHash(hostConfig);
  const isNewMachine = machine?.hasKubernetes === true && record.version === undefined;
  const usesPackage = choice.name === "containerd" && (await isBundleWithoutContainerd(release, operation));
  const keepsInstalled = usesPackage || !machine || (record.runtime ?? record.version) !== undefined;

  if (machine) await requireFreeSocket(host, choice, signal);
  await recording(host, ["equipment", step.hash], signal, async () => {
    await installAll(context, host, system, step, usesPackage);
    if (isNewMachine) await installRelease(context, host, release);
    const hasKubernetes = !machine || isNewMachine || record.version !== undefined;
    const images = hasKubernetes ? await imagesOf(host, running, signal) : undefined;
    const pauseImage = images && pauseImageIn(images);
    const installation = { choice, release, hasGpus, isMachine: machine !== undefined, pauseImage, keepsInstalled };
    await installPrograms(host, installation, operation);
    // Unpacked layers serve one snapshotter only, and the packed ones are not kept.
    const due = isSwitch || isNewMachine || snapshotterIn(choice.config) ? imagesForRole(images ?? [], role) : [];
    const archive = due.length > 0 ? await downloadImages(due, release, operation) : undefined;

    // All that can fail for want of a download is done. Only now is the node disturbed.
    if (step.drain) await drainTemporarily(context, step);
    if (isSwitch && (!machine || record.equipment)) {
      await writeRecord(host, { runtime: "changing" }, signal);
      await execute(host, [program("retire-runtime")], { signal });
    }
    operation.status(`starting ${choice.name} on ${step.host}`);
    await configureRuntime(host, installation, signal);
    const property = choice.config ? "runtimeOptions.config" : "containerRuntime";
    await executeBlaming(host, [program("switch-runtime")], property, signal);
    if (archive) await importImages(host, due, archive, signal);
    await writeRecord(host, { runtime: runtimeHash(hostConfig) }, signal);
    if (isNode) await restartKubelet(host, context, ["localcluster-agent"]);
    if (!isNode || !step.wasServing) return;
    if (role === "control-plane" && !cluster.identity.externalEtcd) await awaitEtcd(context, step);
    await awaitApi(context);
    await uncordon(context, step);
  });
}
