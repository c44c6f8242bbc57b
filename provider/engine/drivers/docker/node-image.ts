// Builds the images that containers start from, by provisioning a container as any host is provisioned.
import { archiveOf } from "../../base/archive.js";
import { PermanentError } from "../../base/errors.js";
import { fingerprint } from "../../base/fingerprint.js";
import { withLock } from "../../base/lock.js";
import type { Operation } from "../../base/operation.js";
import { withHardTimeout } from "../../base/waiting.js";
import { environmentFiles, type ProxyAndCa } from "../../node/environment.js";
import { imageFiles, nodeFiles } from "../../node/node-files.js";
import { NODE_IMAGE_PACKAGES, NODE_PACKAGES, PACKAGED_CONTAINERD } from "../../node/packages.js";
import { program } from "../../node/paths.js";
import { installPackages, setEnvironment, systemOf } from "../../node/provision.js";
import { downloadBinaries, imagesOf, pauseImageIn } from "../../node/release.js";
import { containerd, DEFAULT_CONTAINERD } from "../../node/runtimes/containerd.js";
import { configureRuntime, installPrograms } from "../../node/runtimes/install.js";
import { downloadImages } from "../../sources/images.js";
import type { Release } from "../../sources/releases.js";
import { MACHINE_NAME } from "../../spec/drivers.js";
import { ContainerHost } from "../../transport/container-host.js";
import { bounded, execute, type Host, writeFiles } from "../../transport/host.js";
import { inspectImage } from "./engine.js";
import { LABELS, type Owned } from "./owned.js";
import { pullImage } from "./pull.js";

export interface ImageSpec extends Release {
  readonly proxyAndCa: ProxyAndCa;
  readonly timeoutSeconds: number;
  /** An image that has Kubernetes and containerd already. */
  readonly nodeImage?: string;
  /** Debian's, in place of containerd's own release. */
  readonly hasPackagedContainerd?: boolean;
}

/**
 * A tag names all that went into its image, so an image that exists is up to date.
 * `base` is Debian with the packages. The load balancer and the sidecars run on it.
 */
export function imagesFor(spec: ImageSpec): { base: string; node: string } {
  const { version, architecture, sources, nodeImage, hasPackagedContainerd } = spec;
  const base = fingerprint([
    architecture,
    sources.baseImage,
    sources.packages,
    NODE_IMAGE_PACKAGES,
    nodeFiles("packages"),
  ]);
  const settings = { ...containerd.layout(false), cgroupDriver: "systemd", hasGpus: false, programs: "" } as const;
  const node = fingerprint([
    base,
    nodeImage,
    sources.releases,
    sources.imageRepository,
    nodeImage ? [] : hasPackagedContainerd ? PACKAGED_CONTAINERD : [sources.github, DEFAULT_CONTAINERD],
    imageFiles(),
    containerd.configuration(settings, {}),
  ]);
  return { base: `localcluster/base:${base}`, node: `localcluster/node:v${version}-${node}` };
}

interface Recipe {
  readonly from: string;
  readonly tag: string;
  /** Unpacking images takes mounts, and a file system that is not itself an overlay. */
  readonly unpacks: boolean;
  work(host: Host, operation: Operation): Promise<void>;
}

function build(owned: Owned, recipe: Recipe, { timeoutSeconds }: ImageSpec, outer: Operation): Promise<void> {
  const { from, tag, unpacks, work } = recipe;
  const { engine } = owned;
  const builder = { [LABELS.role]: "builder" };
  return withLock(tag.replace(/\W/g, "-"), outer, async (operation) => {
    if (await inspectImage(engine, tag)) return;
    // Podman saves a volume's place in the image, and at this one a node has its own anyway.
    const scratch = [{ Type: "volume", Source: "", Target: "/var" } as const];
    try {
      const container = await owned.createContainer({
        Image: from,
        Entrypoint: ["sleep", "infinity"],
        Labels: builder,
        HostConfig: unpacks
          ? { Privileged: true, NetworkMode: "none", Mounts: scratch }
          : { ExtraHosts: [`${MACHINE_NAME}:host-gateway`] },
      });
      await container.start();
      await work(bounded(new ContainerHost(engine, "the image builder", container.id), timeoutSeconds), operation);
      operation.status(`saving ${tag}`);
      const [repo, version] = tag.split(":");
      // The image outlives this cluster, and must not pass its label on.
      const changes = `LABEL ${LABELS.clusterId}="" ${LABELS.role}="" ${LABELS.baked}=true`;
      await withHardTimeout(`Saving ${tag}`, { ...operation, timeoutSeconds }, (abortSignal) =>
        engine.streams.getContainer(container.id).commit({ repo, tag: version, changes, abortSignal }),
      );
    } finally {
      await owned.removeContainers(builder);
    }
  });
}

/** The proxy's password must not stay in the image. */
async function addPackages(
  host: Host,
  debian: readonly string[],
  { sources, proxyAndCa }: ImageSpec,
  operation: Operation,
): Promise<void> {
  const { signal } = operation;
  await setEnvironment(host, environmentFiles(proxyAndCa, []), signal);
  await installPackages(host, await systemOf(host, signal), [{ debian }], sources, operation);
  await setEnvironment(host, [], signal);
}

/** Makes a node of a host that has the packages and Kubernetes' programs. */
async function installRuntime(host: Host, release: ImageSpec, pauseImage: string, operation: Operation): Promise<void> {
  const { signal } = operation;
  const choice = { name: "containerd" } as const;
  const keepsInstalled = Boolean(release.nodeImage ?? release.hasPackagedContainerd);
  const installation = { choice, release, isMachine: false, hasGpus: false, pauseImage, keepsInstalled };
  await installPrograms(host, installation, operation);
  await configureRuntime(host, installation, signal);
  await execute(host, ["systemctl", "--quiet", "enable", "kubelet", "localcluster-agent"], { signal });
  await execute(host, [program("configure-image")], { signal });
}

export async function buildBaseImage(owned: Owned, release: ImageSpec, operation: Operation): Promise<void> {
  const [from, tag] = [release.sources.baseImage, imagesFor(release).base];
  if (await inspectImage(owned.engine, tag)) return;
  await pullImage(owned.engine, from, "sources.baseImage", release, operation);
  const work: Recipe["work"] = (host, own) => addPackages(host, NODE_IMAGE_PACKAGES, release, own);
  await build(owned, { from, tag, unpacks: false, work }, release, operation);
}

/** Returns the name of the base image with that package added. */
async function withPackagedContainerd(owned: Owned, release: ImageSpec, operation: Operation): Promise<string> {
  const from = imagesFor(release).base;
  const tag = `${from}-containerd`;
  const work: Recipe["work"] = (host, own) => addPackages(host, PACKAGED_CONTAINERD.debian, release, own);
  await build(owned, { from, tag, unpacks: false, work }, release, operation);
  return tag;
}

/** A ready image keeps its own Kubernetes, containerd and images, and gains the agent. */
async function adaptReadyImage(owned: Owned, release: ImageSpec, from: string, operation: Operation): Promise<void> {
  await pullImage(owned.engine, from, "nodeImage", release, operation);
  const work = async (host: Host, own: Operation): Promise<void> => {
    const { signal } = own;
    const found = (await host.run(["sh", "-c", "kubeadm version --output=short"], { signal })).stdout.trim();
    if (found !== `v${release.version}`) {
      const advice = found ? `Set kubernetesVersion to ${found}.` : "Use one such as kindest/node.";
      throw new PermanentError(
        `nodeImage: ${from} has ${found || "no kubeadm"}, not Kubernetes ${release.version}. ${advice}`,
      );
    }
    await addPackages(host, NODE_PACKAGES.debian, release, own);
    await writeFiles(host, imageFiles(), signal);
    // The one that it holds need not be the one that kubeadm names.
    const { stdout } = await host.run(["cat", containerd.layout(false).config], { signal });
    const pause = /^\s*sandbox(?:_image)?\s*=\s*["'](.+)["']/m.exec(stdout)?.[1];
    await installRuntime(host, release, pause ?? pauseImageIn(await imagesOf(host, release.version, signal)), own);
  };
  await build(owned, { from, tag: imagesFor(release).node, unpacks: false, work }, release, operation);
}

/** Makes sure that the engine has both images. */
export async function buildImages(owned: Owned, release: ImageSpec, outer: Operation): Promise<void> {
  const { base, node } = imagesFor(release);
  await owned.removeContainers({ [LABELS.role]: "builder" });
  if (await inspectImage(owned.engine, node)) return buildBaseImage(owned, release, outer);
  if (release.nodeImage) {
    await adaptReadyImage(owned, release, release.nodeImage, outer);
    return buildBaseImage(owned, release, outer);
  }

  // A failed download ends the installation beside it, and the other way round.
  const failed = new AbortController();
  const operation = { ...outer, signal: AbortSignal.any([outer.signal, failed.signal]) };
  const fail = (error: unknown): never[] => {
    failed.abort(error);
    return [];
  };
  const [binaries] = await Promise.all([
    downloadBinaries(release, operation).catch(fail),
    buildBaseImage(owned, release, operation).catch(fail),
    release.hasPackagedContainerd || containerd.download(undefined, release, operation).catch(fail),
  ]);
  operation.signal.throwIfAborted();

  const work = async (host: Host, own: Operation): Promise<void> => {
    const { signal } = own;
    own.status(`installing Kubernetes ${release.version} in the node image`);
    await writeFiles(host, [...binaries, ...imageFiles()], signal);
    const names = await imagesOf(host, release.version, signal);
    const images = await downloadImages(names, release, own);
    own.status("unpacking the control plane's images");
    await installRuntime(host, release, pauseImageIn(names), own);
    await execute(host, [program("seed-images")], { signal, stdin: archiveOf(images) });
  };
  const from = release.hasPackagedContainerd ? await withPackagedContainerd(owned, release, operation) : base;
  await build(owned, { from, tag: node, unpacks: true, work }, release, operation);
}
